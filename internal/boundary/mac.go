package boundary

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"toerail/internal/repo"
	"toerail/internal/xdg"
)

// OnMac reports whether this machine's runs go by a flat plan.
func OnMac() bool { return runtime.GOOS == "darwin" }

// macHost describes a Mac. Its links, such as /tmp to /private/tmp, are resolved like any other.
func macHost(dirs xdg.Dirs, env xdg.Env) Host {
	return Host{
		Dirs: dirs, Env: env, Mac: true,
		Temps: []string{"/tmp", "/var/tmp", "/var/folders"},
		Others: []string{
			"/Users", "/Volumes", "/Network", "/home", "/cores", "/var/root", "/Library/Keychains",
			"/System/Volumes/Data/Users", "/System/Volumes/Data/Volumes",
			// Homebrew's databases belong to the user, so no file mode keeps them out.
			"/opt/homebrew/var", "/usr/local/var",
		},
	}
}

var macCaches = []cache{
	{dir: "Library/Caches"}, {dir: "Library/Logs"}, {dir: "Library/Developer/Xcode/DerivedData"}, {dir: "Library/pnpm/store"},
}

var macToolchains = []string{
	".swiftly", "Library/Android/sdk", "Library/Application Support/fnm", "Library/Developer/Toolchains",
	"Library/Java/JavaVirtualMachines", "Library/Python", "Library/pnpm/global",
}

const macGoEnv = "Library/Application Support/go/env"

var macConfigs = []string{macGoEnv, "Library/Application Support/pip/pip.conf", "Library/Preferences/pnpm/rc"}

var macStartup = []string{"Library/LaunchAgents", "Library/Application Support/iTerm2/Scripts"}

// withMac adds to a list what only a Mac has.
func withMac[T any](b *builder, all, mac []T) []T {
	if b.Host.Mac {
		return slices.Concat(all, mac)
	}
	return all
}

// spelled returns the name under which the default rules know an entry: a Mac's disk ignores case.
func spelled(mac bool, name string) string {
	if mac {
		return strings.ToLower(name)
	}
	return name
}

// macEnv leads programs to the run's own folders. Apple's do not go by HOME or TMPDIR.
func macEnv(tree string) []string {
	home, temp := join(tree, treeHome), join(tree, treeTemp)
	return []string{
		"HOME=" + home, "CFFIXED_USER_HOME=" + home,
		"TMPDIR=" + temp, "TMP=" + temp, "TEMP=" + temp, "TMPPREFIX=" + temp + "/zsh",
		"CLAUDE_CODE_TMPDIR=" + temp, // else it uses /tmp
		"DIRHELPER_USER_DIR_SUFFIX=" + TempName(tree),
		"xcrun_db=" + temp + "/xcrun_db", // the user's own says which programs run outside
		"CLANG_MODULE_CACHE_PATH=" + home + "/Library/Caches/clang",
	}
}

// TempName is the name of a run's own folders in the user's temporary and cache folders.
func TempName(tree string) string { return "toerail-" + filepath.Base(tree) }

// includedInTree keeps the meaning of an include of git's under a stand-in
// home. Git skips a file that is missing, but stops at one that it may not read.
func (b *builder) includedInTree(e repo.ConfigEntry, named string) repo.ConfigEntry {
	e.Value = named
	if path := b.inside(named); !b.at(path).fromHost() {
		e.Value = b.inTree(path)
	}
	if condition, rest, ok := strings.Cut(e.Subsection, ":~/"); ok && strings.HasPrefix(condition, "gitdir") {
		e.Subsection = condition + ":" + join(b.home, rest)
	}
	return e
}

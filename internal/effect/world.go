package effect

import (
	"cmp"
	"io/fs"
	"os"
	"os/user"
	"strings"

	"toerail/internal/hostpath"
	"toerail/internal/shell"
)

// shellConfig is where the world's paths enter the analysis, and take the inner form.
func (a *Analysis) shellConfig(dir string) shell.Config {
	names := cmp.Or(a.Names, hostpath.New(hostpath.Host, "", a.Home))
	a.Home = names.In(a.Home)
	config := shell.Config{Programs: a, Holes: &a.Holes, Names: names, Dir: names.In(shell.Plain(dir)), Env: a.variable}
	if names.Windows() {
		config.Env = func(name string) (string, bool) {
			value, set := a.variable(name)
			if usual := windowsFolder(name, a.Home); usual != "" && !set {
				return usual, true
			}
			if strings.Contains(value, `:\`) && !strings.Contains(value, ";") { // a folder, to which globs may be joined
				value = names.In(value)
			}
			return value, set
		}
	}
	if !a.Offline {
		config.ReadDir = func(dir string) ([]fs.DirEntry, error) { return os.ReadDir(hostpath.Native(dir)) }
		config.HomeOf = func(name string) string {
			account, err := user.Lookup(name)
			if err != nil {
				return ""
			}
			return names.In(shell.Plain(account.HomeDir))
		}
	}
	return config
}

// windowsFolder is the usual value of a variable that Windows always sets, for
// a call whose own environment is not known.
func windowsFolder(name, home string) string {
	switch name {
	case "USERPROFILE":
		return home
	case "APPDATA":
		return home + "/AppData/Roaming"
	case "LOCALAPPDATA":
		return home + "/AppData/Local"
	case "TEMP", "TMP":
		return home + "/AppData/Local/Temp"
	case "SYSTEMROOT", "WINDIR":
		return "/c/Windows"
	}
	return ""
}

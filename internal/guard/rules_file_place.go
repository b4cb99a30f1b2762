package guard

import (
	"path"
	"slices"
	"strings"

	"toerail/internal/effect"
	"toerail/internal/shell"
)

// fileArea is whose a path is.
type fileArea uint8

const (
	areaScratch fileArea = iota + 1 // temporary files and caches
	areaSystem
	areaHome
	areaProject // the project, or a folder between it and the home folder
	areaOther
)

// fileTarget is what an effect acts on, by its real name.
type fileTarget struct {
	path      string
	sel       *shell.Selection // if not nil, only these entries below path
	recursive bool
	blind     bool // the disk cannot show it: it is on another machine, or long gone
	area      fileArea

	home, project string // as seen from where the call runs; project may be ""
}

// within is pattern.Within for the paths of effects, which have slashes on every
// system, may be relative, and have their case settled already.
func within(name, folder string) bool {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(folder, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// fileBelow returns name relative to folder, "" for the folder itself.
func fileBelow(name, folder string) (rel string, ok bool) {
	if folder == "" || !within(name, folder) {
		return "", false
	}
	return strings.Trim(name[len(folder):], "/"), true
}

func fileInAny(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return folder != "" && within(name, folder) })
}

// fileReal follows a path's links, where there is a disk to look at.
func (j *judgement) fileReal(name string) string {
	if name = j.names.In(name); !j.Offline && name != "" {
		return j.real(name)
	}
	return name
}

// fileTargetOf locates an effect. It is false if the place cannot be known.
func (j *judgement) fileTargetOf(e effect.Effect) (fileTarget, bool) {
	t := fileTarget{path: e.Path, sel: e.Select, recursive: e.Recursive || e.Kind == effect.Move, home: shell.RemoteHome}
	t.blind = j.Offline || e.Call.Remote != ""
	if t.sel == nil {
		t.path, t.sel = j.fileListed(t.path)
	}
	if t.sel != nil {
		t.path = t.sel.Root
	}
	if !shell.Known(t.path) || !path.IsAbs(t.path) {
		return t, false
	}
	t.path = path.Clean(t.path)
	if e.Call.Remote == "" {
		t.home, t.project = j.fileReal(j.home), j.fileReal(j.workspace)
		if within(t.home, t.project) {
			t.project = "" // working from the home folder does not make it a project
		}
	}
	switch {
	case t.blind:
	case t.sel == nil && (e.Kind == effect.Delete || e.Kind == effect.Move):
		t.path = j.workPath(t.path)
	default:
		t.path = j.fileReal(t.path)
	}
	t.area = j.fileAreaOf(t)
	return t, true
}

// fileListed recognises a path that stands for several: a glob left as written,
// or a folder joined to the names that were listed in it.
func (j *judgement) fileListed(name string) (string, *shell.Selection) {
	folder, last := path.Dir(name), path.Base(name)
	switch last {
	case "*", "**", "*.*", ".*", ".[!.]*", ".[^.]*", ".??*":
		return name, &shell.Selection{Root: folder, MinDepth: 1, MaxDepth: 1, Match: func(rel string, _ bool) bool {
			return strings.HasPrefix(rel, ".") == (last[0] == '.')
		}}
	}
	if kept, ok := strings.CutPrefix(last, "!("); ok {
		return name, &shell.Selection{Root: folder, MinDepth: 1, MaxDepth: 1, Match: func(rel string, _ bool) bool {
			return !strings.HasPrefix(rel, ".") && !slices.ContainsFunc(strings.Split(strings.TrimSuffix(kept, ")"), "|"), func(glob string) bool {
				matched, _ := path.Match(glob, rel)
				return matched
			})
		}}
	}
	h, ok := j.Holes.Only(last)
	if !ok {
		return name, nil
	}
	for source := range j.Holes.Sources(last) {
		if source.Kind == shell.Paths && source.Select != nil && (last == name || source.Select.Root == folder) {
			sel := *source.Select
			sel.Narrowed = sel.Narrowed || h.Kind != shell.Paths
			return name, &sel
		}
	}
	// Whatever the unknown name is, all that lies directly in these folders matters.
	if h.Kind != shell.Unset && (folder == "/home" || within(j.home, folder)) {
		return name, &shell.Selection{Root: folder, MinDepth: 1, MaxDepth: 1, Narrowed: true}
	}
	return name, nil
}

func (j *judgement) fileAreaOf(t fileTarget) fileArea {
	inHome, isHome := fileBelow(t.path, t.home)
	switch {
	case isHome && inHome == "":
		return areaHome
	case within(t.home, t.path):
		return areaSystem
	case t.project != "" && (within(t.path, t.project) || within(t.project, t.path)):
		return areaProject
	case isHome && (fileHomeCache(inHome) || fileInAny(t.path, j.names.In(j.Dirs.Cache))):
		return areaScratch
	case isHome:
		return areaHome
	}
	name := j.systemName(t.path)
	switch {
	case fileInAny(name, "/tmp", "/var/tmp", "/var/folders", "/dev/shm", "/var/cache", "/var/lib/apt/lists", "/run/user", "/root/.cache"),
		len(j.Env.Get("TMPDIR")) > 1 && fileInAny(t.path, j.fileReal(j.Env.Get("TMPDIR"))),
		j.names.Windows() && fileInAny(t.path, j.fileReal("/tmp")):
		return areaScratch
	case name == "/", fileInAny(name, "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib32", "/lib64", "/opt", "/proc", "/root", "/run",
		"/sbin", "/snap", "/srv", "/sys", "/usr", "/var", "/nix", "/mnt", "/media", "/data", "/private",
		"/Applications", "/Library", "/System", "/Users", "/Volumes"):
		return areaSystem
	}
	return areaOther
}

// fileHomeCache reports whether a path in the home folder can be downloaded or made again.
func fileHomeCache(rel string) bool { return fileInAny(rel, homeCaches...) }

var homeCaches = []string{
	".cache", ".npm", ".pnpm-store", ".yarn/cache", ".yarn/berry/cache", ".bun/install/cache", ".node-gyp",
	".cargo/registry", ".cargo/git", ".rustup/toolchains", "go/pkg", ".m2/repository", ".gradle/caches", ".gradle/daemon", ".gradle/wrapper",
	".ivy2/cache", ".nuget/packages", ".composer/cache", ".pub-cache", ".ccache", ".local/share/pnpm/store", ".local/share/virtualenvs",
	".local/share/Trash", ".Trash", "Library/Caches", "Library/Logs", "Library/Developer/Xcode/DerivedData", "tmp", ".tmp",
	"AppData/Local/Temp", "AppData/Local/npm-cache", "AppData/Local/pip/cache", "AppData/Local/go-build", "AppData/Local/Yarn/Cache", "AppData/Local/pnpm/store",
}

// fileDisposable reports whether a relative path is, by name, what a tool makes or a scratch file.
func fileDisposable(rel string) bool {
	for name := range strings.SplitSeq(rel, "/") {
		switch name {
		case "node_modules", "bower_components", "__pycache__", ".venv", "venv", ".tox", ".pytest_cache", ".mypy_cache", ".ruff_cache",
			"htmlcov", ".coverage", ".nyc_output", "test-results", "playwright-report",
			".next", ".nuxt", ".turbo", ".parcel-cache", ".svelte-kit", ".gradle", ".terraform", ".cache", "Pods",
			".tmp", ".DS_Store", "Thumbs.db", "package-lock.json", "pnpm-lock.yaml":
			return true
		case "build", "dist", "target", "out", "obj", "coverage", "cache", "Cache", "tmp", "temp", "scratch":
			if !fileIsSource(rel) || within(rel, name) { // src/cache/store.go is not a cache
				return true
			}
		}
		switch path.Ext(name) {
		case ".log", ".tmp", ".bak", ".orig", ".rej", ".swp", ".swo", ".pyc", ".pyo", ".o", ".class", ".out", ".test", ".prof", ".pid",
			".sock", ".lock", ".egg-info", ".tsbuildinfo":
			return true
		}
		if first := strings.IndexAny(name, "._-"); strings.HasSuffix(name, "~") ||
			first > 0 && slices.Contains([]string{"tmp", "temp", "scratch"}, name[:first]) {
			return true
		}
	}
	return false
}

func fileIsSource(name string) bool {
	switch path.Ext(name) {
	case ".go", ".py", ".js", ".jsx", ".ts", ".tsx", ".rs", ".java", ".kt", ".c", ".h", ".cpp", ".cs", ".rb", ".php", ".swift", ".sh", ".md", ".sql":
		return true
	}
	return false
}

// selects reports whether the effect reaches an entry below the target, itself or by a folder above it.
func (t fileTarget) selects(rel string, dir bool) bool {
	if t.sel == nil {
		return t.recursive
	}
	parts := strings.Split(rel, "/")
	for depth := 1; depth <= len(parts) && (t.sel.MaxDepth == 0 || depth <= t.sel.MaxDepth); depth++ {
		above := depth < len(parts)
		entry := path.Join(parts[:depth]...)
		if (above || dir) && t.sel.Skip != nil && t.sel.Skip(entry) {
			break
		}
		if depth >= t.sel.MinDepth && (!above || t.recursive) && (t.sel.Match == nil || t.sel.Match(entry, above || dir)) {
			return true
		}
	}
	return false
}

// broad reports whether the effect takes entries whatever their names are.
func (t fileTarget) broad() bool {
	return t.selects("any name", false) || t.selects("any name/any name", false) || t.selects(".any name", false)
}

// takesDocuments reports whether the effect takes files of the sorts that people write and keep.
func (t fileTarget) takesDocuments() bool {
	for ext := range strings.FieldsSeq("txt md pdf docx xlsx csv jpg png mp4 zip json yaml conf db sql pem go py js ts rs java c sh so") {
		if t.selects("any name."+ext, false) {
			return true
		}
	}
	return t.broad()
}

// shown names the target for a person.
func (t fileTarget) shown() string {
	name := t.path
	if rel, ok := fileBelow(name, t.project); ok && rel != "" {
		name = rel
	} else if rel, ok := fileBelow(name, t.home); ok {
		name = path.Join("~", rel)
	}
	if t.sel != nil {
		return "what it selects in " + name
	}
	return name
}

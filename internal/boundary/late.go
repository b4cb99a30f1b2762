package boundary

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"toerail/internal/pattern"
	"toerail/internal/secret"
	"toerail/internal/settings"
	"toerail/internal/xdg"
)

// Concealed is the incident of a secret that came from outside during the run
// and was hidden. It is no refusal, but KeepHidden must hear of it.
const Concealed IncidentKind = "concealed"

// Late is what decides about files that appear or are replaced during a run.
type Late struct {
	Areas   []LateArea
	Hidden  []string   // sorted: hidden whenever something is there
	Open    []string   // sorted: opened by name, which beats globs and defaults
	Shown   []string   // sorted, on a Mac: files with a secret's name that stay readable, such as tracked ones
	Singles []string   // files shown by themselves, whose mounts would go stale
	Tracked []GitStamp // hidden files that git tracks
	// Beneath is, in a run on a draft, the host's folder in which the real side of
	// each overlay is mounted, under its whole path. An overlay passes on no events from there.
	Beneath string
	Draft   string // the workspace, if it is a draft
}

// Beneath is the place of Late.Beneath.
func Beneath(dirs xdg.Dirs) string { return filepath.Join(dirs.OwnState(), "beneath") }

// LateArea is a folder of the host's in which something may have to be hidden.
type LateArea struct {
	Root     string
	Defaults bool // secrets and protected names are looked for
	Writable bool
	Globs    []pattern.Path // read denies
	Ways     []string       // sorted: the folders that lead to single paths
	Nested   []string       // sorted: other steps

	index atomic.Value // the *globIndex of Globs, once it is needed
}

// Secrecy judges an entry of dir by its name: Secret for a deny's match.
func (a *LateArea) Secrecy(dir, name string, kind fs.FileMode) (secrecy secret.Kind, denied bool) {
	if len(a.Globs) > 0 {
		index, ok := a.index.Load().(*globIndex)
		if !ok {
			index = indexGlobs(a.Globs)
			a.index.Store(index)
		}
		if index.holds(a.Globs, pattern.Path.Match, join(dir, name)) {
			return secret.Secret, true
		}
	}
	if secrecy = secret.FileName(name); secrecy == secret.NotSecret || kind.IsDir() || !a.ByDefault(dir) {
		return secret.NotSecret, false
	}
	return secrecy, false
}

// ByDefault reports whether the default rules look at the entries of dir.
func (a *LateArea) ByDefault(dir string) bool {
	return (&area{root: a.Root, defaults: a.Defaults}).byDefault(dir)
}

// Holds reports whether a path below Root is the area's own, not another step's.
func (a *LateArea) Holds(path string) bool {
	return pattern.Within(path, a.Root) && !slices.ContainsFunc(a.Nested, func(n string) bool { return pattern.Within(path, n) })
}

// Enters reports whether something may have to be hidden below a folder.
func (a *LateArea) Enters(dir string) bool {
	_, way := slices.BinarySearch(a.Ways, dir)
	return way || a.ByDefault(dir) || slices.ContainsFunc(a.Globs, func(g pattern.Path) bool { return mayHold(g, dir) })
}

// late is called once all steps are known.
func (b *builder) late() Late {
	l := Late{Hidden: b.lateHidden(), Tracked: b.gitStamps(), Shown: slices.Sorted(slices.Values(b.plan.Late.Shown))}
	if b.Draft {
		l.Beneath, l.Draft = b.Real(Beneath(b.Host.Dirs)), b.Workspace.Root
	}
	for path := range b.granted {
		l.Open = append(l.Open, path)
	}
	for _, rule := range b.rules.AllowRead {
		if p := splitGlob(rule.Path); p.Glob == "" {
			l.Open = append(l.Open, filepath.Join(b.Real(filepath.Dir(p.Base)), filepath.Base(p.Base)))
		}
	}
	slices.Sort(l.Open)
	var mounts []*Step
	single := slices.Clone(l.Hidden)
	for _, s := range b.sorted() {
		file := s.Kind == Text || s.Kind == Show && b.Resolve(s.Source).Kind != fs.ModeDir
		switch {
		case s.Kind == Mask || s.Kind == Link:
		case (file || s.Kind == Freeze) && b.at(filepath.Dir(s.Path)).fromHost():
			single = append(single, s.Path)
		case file && s.Why == "allowRead" && b.Resolve(s.Source).Kind.IsRegular():
			l.Singles = append(l.Singles, s.Path)
		case !file:
			mounts = append(mounts, s)
		}
	}
	for _, s := range mounts {
		if !s.fromHost() {
			continue
		}
		if a := b.lateArea(s, mounts, single); a.Defaults || len(a.Globs)+len(a.Ways) > 0 {
			l.Areas = append(l.Areas, a)
		}
	}
	return l
}

func (b *builder) lateArea(s *Step, mounts []*Step, single []string) LateArea {
	a := LateArea{Root: s.Path, Defaults: b.searchedByDefault(s), Writable: s.Kind.Writable()}
	for _, other := range mounts {
		if other != s && pattern.Within(other.Path, s.Path) {
			a.Nested = append(a.Nested, other.Path)
		}
	}
	for _, rule := range b.rules.DenyRead {
		if g := rule.Path; g.Glob != "" && (a.Holds(g.Base) || pattern.Within(s.Path, g.Base) && mayHold(g, s.Path)) {
			a.Globs = append(a.Globs, g)
		}
	}
	for _, path := range single {
		if path != s.Path && a.Holds(path) {
			for dir := path; dir != s.Path; {
				dir = filepath.Dir(dir)
				a.Ways = append(a.Ways, dir)
			}
		}
	}
	slices.Sort(a.Ways)
	a.Ways = slices.Compact(a.Ways)
	return a
}

// lateHidden lists the single paths that are hidden now, or would be if they existed.
func (b *builder) lateHidden() []string {
	var hidden []string
	for path, s := range b.steps {
		if s.Kind == Mask {
			hidden = append(hidden, path)
		}
	}
	absent := func(path string) {
		if p := b.Resolve(path); !p.Exists && b.at(p.Path).fromHost() {
			hidden = append(hidden, p.Path)
		}
	}
	for _, rule := range b.rules.DenyRead {
		if rule.Path.Glob == "" {
			absent(rule.Path.Base)
		}
	}
	if !b.rules.FilesDisabled {
		for _, rel := range secret.Stores() {
			for _, path := range [...]string{b.inHome(rel), join(b.Host.Dirs.Home, rel)} {
				if s := b.at(b.Real(path)); s.fromHost() && s.Why != whyNeeded && !b.allowsRead(path) {
					absent(path)
				}
			}
		}
	}
	slices.Sort(hidden)
	return slices.Compact(hidden)
}

func (b *builder) allowsRead(path string) bool {
	return slices.ContainsFunc(b.rules.AllowRead, func(rule settings.PathRule) bool { return rule.Path.Match(path) })
}

// EditorTemp reports whether name looks like the file that a program writes
// first, and then renames to target in the same folder.
func EditorTemp(name, target string) bool {
	if len(name) == len("sedXXXXXX") && strings.HasPrefix(name, "sed") && !strings.Contains(name, ".") ||
		strings.HasPrefix(name, ".goutputstream-") || strings.HasPrefix(name, ".tmp") {
		return true
	}
	_, rest, found := strings.Cut(name, target)
	ext := filepath.Ext(rest)
	return found && (strings.Contains(rest, "tmp") || strings.HasSuffix(rest, "~") || ext == ".new" || ext == ".part" ||
		len(ext) == len(".XXXXXX") && ext != ".sample" || len(ext) > 1 && strings.Trim(ext, ".0123456789") == "")
}

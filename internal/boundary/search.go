package boundary

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/pattern"
	"toerail/internal/scan"
	"toerail/internal/secret"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

// searchVersion is part of the scan cache's key. Raise it when the names that
// a search matches or skips change.
const searchVersion = 1

// glob is a deny whose matches have to be looked for.
type glob struct {
	settings.PathRule
	kind Kind
}

// area is one step's own part of the disk, and what is looked for there.
type area struct {
	root     string
	defaults bool // protected names and secrets
	mac      bool
	globs    []glob
	paths    []pattern.Path // those of globs
	index    *globIndex
	nested   []string // other steps, which are searched by themselves
}

// search finds the protected names, the secrets and the matches of deny globs.
func (b *builder) search() error {
	secrets := b.newSecrets()
	for _, a := range b.areas() {
		query := scan.Query{Root: a.root, Key: a.key(), Match: a.match, Enter: a.enter}
		// An overlay's folder keeps its times when the one beneath it gains a file.
		if !b.Draft || !pattern.Within(a.root, b.Workspace.Root) {
			query.CacheDir = filepath.Join(b.Workspace.CacheDir(b.Host.Dirs), "scan")
		}
		hits, err := scan.Find(query)
		if err != nil {
			return &verdict.Problem{What: "cannot search for files to protect: " + err.Error(), Remedy: "make that folder readable, or deny it"}
		}
		for _, hit := range hits {
			b.applyHit(a, hit, secrets)
		}
	}
	return secrets.save()
}

func (b *builder) areas() []*area {
	var globs []glob
	for _, list := range []struct {
		rules []settings.PathRule
		kind  Kind
	}{{b.rules.DenyRead, Mask}, {b.rules.DenyWrite, Freeze}} {
		for _, rule := range list.rules {
			if rule.Path.Glob != "" {
				globs = append(globs, glob{rule, list.kind})
			}
		}
	}
	var areas []*area
	steps := b.sorted()
	for _, s := range steps {
		if !s.fromHost() {
			continue
		}
		open := b.workedIn(s)
		a := &area{root: s.Path, defaults: b.searchedByDefault(s), mac: b.Host.Mac}
		for _, g := range globs {
			if g.kind == Mask && s.Origin.Builtin() && !open && g.Path.Covers(s.Path) {
				b.restrict(Mask, s.Path, "denyRead", g.Origin)
			}
			reaches := b.at(g.Path.Base) == s || pattern.Within(s.Path, g.Path.Base) && mayHold(g.Path, s.Path)
			if reaches && (g.kind == Mask || s.Kind == Write) {
				a.globs, a.paths = append(a.globs, g), append(a.paths, g.Path)
			}
		}
		if !a.defaults && len(a.globs) == 0 || b.Resolve(s.Path).Kind != fs.ModeDir {
			continue
		}
		for _, other := range steps {
			if other != s && pattern.Within(other.Path, s.Path) {
				a.nested = append(a.nested, other.Path)
			}
		}
		a.index = indexGlobs(a.paths)
		areas = append(areas, a)
	}
	return areas
}

func (b *builder) workedIn(s *Step) bool {
	return s.Kind == Write && s.Why != whyNeeded || s.Path == b.Workspace.Root
}

func (b *builder) searchedByDefault(s *Step) bool { return b.workedIn(s) && !b.rules.FilesDisabled }

func (a *area) key() string {
	var key strings.Builder
	fmt.Fprintf(&key, "%d %t %q", searchVersion, a.defaults, a.nested)
	for _, g := range a.globs {
		fmt.Fprintf(&key, " %q", g.Path.Key())
	}
	return key.String()
}

// byDefault reports whether the default rules look at the entries of dir.
func (a *area) byDefault(dir string) bool {
	if !a.defaults {
		return false
	}
	for name := range strings.SplitSeq(dir[len(a.root):], "/") {
		if Dependencies(name) || name == ".git" {
			return false
		}
	}
	return true
}

func (a *area) match(dir, name string, kind fs.FileMode) bool {
	known := spelled(a.mac, name)
	named := known == ".git" || protectedBelow(known) != nil || !kind.IsDir() && secret.FileName(name) != secret.NotSecret
	if named && a.byDefault(dir) {
		return true
	}
	return len(a.globs) > 0 && a.index.holds(a.paths, pattern.Path.Match, join(dir, name))
}

func (a *area) enter(dir, name string) bool {
	path := join(dir, name)
	if _, nested := slices.BinarySearch(a.nested, path); nested {
		return false
	}
	return a.byDefault(path) || slices.ContainsFunc(a.globs, func(g glob) bool { return mayHold(g.Path, path) })
}

// join is filepath.Join for parts that are already clean.
func join(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// mayHold reports whether a match of p could lie below dir.
func mayHold(p pattern.Path, dir string) bool {
	if pattern.Within(p.Base, dir) {
		return true
	}
	if !pattern.Within(dir, p.Base) {
		return false
	}
	rest := p.Glob
	for name := range strings.SplitSeq(strings.TrimPrefix(dir[len(p.Base):], "/"), "/") {
		first, deeper, more := strings.Cut(rest, "/")
		if first == "**" || strings.Contains(first, "{") {
			return true
		}
		if !more || !(pattern.Path{Base: "/", Glob: first, Fold: p.Fold}).Match("/"+name) {
			return false
		}
		rest = deeper
	}
	return true
}

func (b *builder) applyHit(a *area, hit scan.Hit, secrets *secrets) {
	if hit.Unreadable {
		// Taking away a folder's read permission must not hide what it holds from us.
		b.restrict(Mask, hit.Path, whyUnsearchable, verdict.Origin{})
		return
	}
	for _, i := range slices.Compact(slices.Sorted(a.index.candidates(hit.Path))) {
		switch g := a.globs[i]; {
		case !g.Path.Match(hit.Path):
		case g.kind == Freeze:
			b.restrict(Freeze, hit.Path, "denyWrite", g.Origin)
		case !b.readAllowed(hit.Path):
			b.maskHit(hit.Path, hit.Kind, "denyRead", g.Origin)
		}
	}
	dir, name := filepath.Split(hit.Path)
	if dir = filepath.Clean(dir); !a.byDefault(dir) {
		return
	}
	known := spelled(a.mac, name)
	if known == ".git" {
		b.protectRepo(dir)
	}
	for _, below := range protectedBelow(known) {
		b.protect(filepath.Join(hit.Path, below))
	}
	if !b.readAllowed(hit.Path) && secrets.holds(hit.Path) {
		b.maskHit(hit.Path, hit.Kind, "workspace secret", verdict.Origin{})
	} else if a.mac && secret.FileName(name) == secret.Secret && b.steps[hit.Path] == nil {
		b.plan.Late.Shown = append(b.plan.Late.Shown, hit.Path)
	}
}

// readAllowed reports whether the user opened that very path, which is narrower
// than any glob or default.
func (b *builder) readAllowed(path string) bool {
	if _, ok := b.granted[path]; ok {
		return true
	}
	return slices.ContainsFunc(b.rules.AllowRead, func(rule settings.PathRule) bool {
		p := splitGlob(rule.Path)
		return p.Glob == "" && filepath.Join(b.Real(filepath.Dir(p.Base)), filepath.Base(p.Base)) == path
	})
}

package boundary

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"toerail/internal/pattern"
	"toerail/internal/realpath"
	"toerail/internal/repo"
	"toerail/internal/scan"
)

// View answers for single paths as the plan of a run that starts now would. It
// searches only the way to each path, and writes nothing. So it misses what is
// restricted only because a link or a repository elsewhere points at it.
//
// It looks at each name once, and is not safe for concurrent use.
type View struct {
	b       *builder
	areas   []*area
	secrets *secrets
	entered map[string]bool // by area and path: whether a search goes on below it
}

// Look returns the view of a request.
func Look(req Request) *View {
	b := outline(req)
	b.lazy = true
	return &View{b: b, areas: b.areas(), secrets: b.newSecrets(), entered: map[string]bool{}}
}

// Access tells whether the inside may use an absolute path.
func (v *View) Access(path string, use Use) Access {
	place := v.b.placeFor(path, use)
	system := func(path string) bool { return v.b.at(path).Path == "/" }
	if req := v.b.Request; req.Host.rootOnlyDue && (system(path) || system(place.Path)) {
		req.Host = req.Host.withRootOnly()
		*v = *Look(req)
	}
	for _, l := range place.Links {
		v.search(l.Path)
	}
	v.search(place.Path)
	folderGoes := use == Removing && place.Kind == fs.ModeDir
	if folderGoes {
		v.search(join(place.Path, ".git"))
	}
	v.b.worktrees = slices.DeleteFunc(v.b.worktrees, func(w *repo.Worktrees) bool {
		due := folderGoes || w.MayCover(place.Path) || slices.ContainsFunc(place.Links, func(l realpath.Link) bool { return w.MayCover(l.Path) })
		if due {
			v.b.protectGitFiles(w.Executables())
		}
		return due
	})
	return v.b.access(path, place, use)
}

// search applies what the whole search would find on the way to path.
func (v *View) search(path string) {
	for _, a := range v.areas {
		if path == a.root || !pattern.Within(path, a.root) {
			continue
		}
		dir := a.root
		for name := range strings.SplitSeq(strings.TrimPrefix(path[len(a.root):], "/"), "/") {
			v.visit(a, dir, ".git") // its hooks may lie anywhere below dir
			if !v.visit(a, dir, name) {
				break
			}
			dir = join(dir, name)
		}
	}
}

// visit applies one entry, and reports whether the search goes into it.
func (v *View) visit(a *area, dir, name string) bool {
	path := join(dir, name)
	key := a.root + "\x00" + path
	enter, seen := v.entered[key]
	if seen {
		return enter
	}
	p := v.b.entry(path)
	if p.Exists && a.match(dir, name, p.Kind) {
		v.b.applyHit(a, scan.Hit{Path: path, Kind: p.Kind}, v.secrets)
	}
	if enter = p.Kind == fs.ModeDir && a.enter(dir, name); enter && unlisted(path) {
		v.b.applyHit(a, scan.Hit{Path: path, Unreadable: true}, v.secrets)
	}
	v.entered[key] = enter
	return enter
}

func unlisted(dir string) bool {
	f, err := os.Open(dir)
	if err == nil {
		_ = f.Close()
	}
	return errors.Is(err, fs.ErrPermission)
}

// Access is View.Access for a run that has started under the plan. Links are
// followed as they are now.
func (p *Plan) Access(req Request, path string, use Use) Access {
	b := p.builder(req)
	return b.access(path, b.placeFor(path, use), use)
}

// builder returns a builder that has reached a copy of the plan.
func (p *Plan) builder(req Request) *builder {
	b := newBuilder(req)
	b.plan = *p
	steps := slices.Clone(p.Steps)
	for i := range steps {
		b.steps[steps[i].Path] = &steps[i]
	}
	return b
}

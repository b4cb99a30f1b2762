package draft

import (
	"io/fs"
	"path/filepath"
	"slices"
)

// layerPlaces returns where each dependency folder now is in the tree, or "".
func (d *Draft) layerPlaces() ([]string, error) {
	tree, err := filepath.EvalSymlinks(d.Tree())
	if err != nil {
		return nil, err
	}
	places := make([]string, len(d.Layers))
	for i, l := range d.Layers {
		if l.InGit || l.Objects {
			continue
		}
		if place, _ := placeOf(l, tree); len(place) > len(tree) {
			places[i] = place[len(tree)+1:]
		}
	}
	return places, nil
}

// sharedAbove returns, for a name below a dependency folder's first path, what that began with.
func (p *Plan) sharedAbove() func(name string) func(string) bool {
	began := make([]func(string) bool, len(p.draft.Layers))
	for i := range began {
		began[i] = p.beganWith(i)
	}
	return func(name string) func(string) bool {
		for i, l := range p.draft.Layers {
			if !l.InGit && name != l.Path && atOrBelow(name, l.Path) {
				return began[i]
			}
		}
		return nil
	}
}

// dropReplaced deletes what the tree lacks of each dependency folder that was
// removed or made anew. One that was only moved is left out, so the real one stays.
func (p *Plan) dropReplaced(places []string, seen map[string]bool, unread []string) error {
	for i, l := range p.draft.Layers {
		if l.InGit || l.Objects || places[i] == l.Path || places[i] != "" && !seen[l.Path] || !p.real.isFolder(l.Path) {
			continue
		}
		drop := func(name string, info fs.FileInfo) error {
			switch {
			case slices.ContainsFunc(unread, func(dir string) bool { return atOrBelow(name, dir) }),
				info != nil && (info.Name() == p.scrap() || info.Name() == ".git" && seen[name]):
				return fs.SkipDir
			case seen[name]:
				return nil
			}
			return p.compare(name, nil)
		}
		if err := drop(l.Path, nil); err == fs.SkipDir { //nolint:errorlint // never wrapped
			continue
		} else if err != nil {
			return err
		}
		if err := walkBelow(p.real.root, l.Path, drop); err != nil {
			return err
		}
	}
	return nil
}

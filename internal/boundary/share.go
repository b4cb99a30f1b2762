package boundary

import (
	"path/filepath"
	"slices"

	"toerail/internal/pattern"
)

const whyNeeded = "the program needs it"

func (b *builder) addNeeds() {
	shares := slices.Clone(b.Needs.Shares)
	slices.SortStableFunc(shares, func(x, y Share) int { return len(x.Target) - len(y.Target) })
	own := []string{b.real(b.Host.Dirs.OwnState()), b.real(b.Host.Dirs.OwnCache())}
	for _, share := range shares {
		source, target := b.resolve(share.Source), b.inside(share.Target)
		if !source.exists || b.narrowDeny(b.rules.DenyRead, source.path) || b.narrowDeny(b.rules.DenyRead, target) {
			continue
		}
		s := Step{Kind: Show, Path: target, Source: source.path, Why: whyNeeded}
		private := slices.ContainsFunc(own, func(dir string) bool { return pattern.Within(source.path, dir) })
		switch {
		case !private && b.plantable(source) && !b.at(source.path).fromHost():
			continue
		case share.Writable && private && source.kind.IsDir():
			s.Kind = Private
		case share.Writable:
			s.Kind = Write
		case b.at(source.path).Kind == Write:
			// The agent runs this outside, so it is protected under its other name too.
			b.protect(share.Source)
		}
		b.put(s)
	}
	for _, f := range b.Needs.Files {
		b.put(Step{Kind: Text, Path: b.inside(f.Path), Content: f.Content, Exec: f.Exec, Why: whyNeeded})
	}
}

// inside returns where path leads inside the boundary. The host's links count
// only where the host's folder is what the inside sees.
func (b *builder) inside(path string) string {
	if s := b.at(path); s.Kind == Private || s.Path == "/run" || s.Path == b.home && s.Kind == Hide {
		return path
	}
	p := b.resolve(path)
	if b.at(p.path).fromHost() && !b.plantable(p) {
		b.relink(p)
		return p.path
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	if b.real(path) == b.home {
		return b.home
	}
	return filepath.Join(b.inside(parent), filepath.Base(path))
}

package boundary

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"toerail/internal/pattern"
	"toerail/internal/settings"
)

// addAllows opens what the policy names. Writes go first, and a rule that leads
// through a link waits for the rest, so that all that is writable is known
// before a link is trusted.
func (b *builder) addAllows() {
	type grant struct {
		rule settings.PathRule
		kind Kind
		to   place
	}
	var grants []grant
	collect := func(rules []settings.PathRule, kind Kind) {
		for _, rule := range rules {
			for _, path := range b.expand(rule.Path) {
				grants = append(grants, grant{rule, kind, b.resolve(path)})
			}
		}
	}
	collect(b.rules.AllowWrite, Write)
	slices.SortStableFunc(grants, func(x, y grant) int { return len(x.to.links) - len(y.to.links) })
	collect(b.rules.AllowRead, Show)
	for _, g := range grants {
		b.allow(g.rule, g.kind, g.to)
	}
}

// expand lists what an allow rule names now.
func (b *builder) expand(p pattern.Path) []string {
	p = splitGlob(p)
	if p.Glob == "" {
		return []string{p.Base}
	}
	if b.at(b.real(p.Base)).Kind == Write {
		return nil
	}
	// The pattern was validated when the policy was read.
	matches, _ := doublestar.Glob(os.DirFS(p.Base), p.Glob, doublestar.WithNoFollow())
	for i, m := range matches {
		matches[i] = filepath.Join(p.Base, m)
	}
	return matches
}

func (b *builder) allow(rule settings.PathRule, kind Kind, to place) {
	why := "allowRead"
	if kind == Write {
		why = "allowWrite"
	}
	here := b.at(to.path)
	switch {
	case !to.exists:
		if kind == Write && here.Kind != Write && rule.Origin.Line == 0 {
			b.notice(rule.Origin, "create it first", "%s does not exist, so it is not writable", to.path)
		}
		return
	case here.Kind == System && (here.Path == to.path || here.Path == "/proc") || to.path == "/run":
		b.notice(rule.Origin, "name one path inside it", "%s is always the boundary's own", to.path)
		return
	case b.plantable(to):
		if here.Kind != Write {
			b.notice(rule.Origin, "if you mean it, allow that path by its own name",
				"not following a link that the inside can change, to %s", to.path)
		}
		return
	}
	if kind == Write {
		b.granted[to.path] = rule.Origin
	}
	b.relink(to)
	if here.Kind == Write {
		kind = Write // allowing a read takes no write away
	}
	// A mount inside what is writable anyway would only break renames across it.
	_, denied := b.readDeny(to.path)
	_, granted := b.granted[to.path]
	reopens := denied || b.coversHome(here.Path) || granted && belowProtected(to.path[len(here.Path):])
	if here.Kind == Write && (here.Path == to.path || !reopens) {
		return
	}
	b.put(Step{Kind: kind, Path: to.path, Source: to.path, Why: why, Origin: rule.Origin})
	if home := b.steps[b.home]; home != nil && b.coversHome(to.path) && home.Kind != Write {
		b.put(Step{Kind: kind, Path: b.home, Source: b.home, Why: why, Origin: rule.Origin})
	}
}

// plantable reports whether the way to p has a link that the inside could have
// made, in this run or an earlier one.
func (b *builder) plantable(p place) bool {
	return slices.ContainsFunc(p.links, func(l link) bool {
		return b.at(l.path).Kind == Write || pattern.Within(l.path, b.Workspace.Root)
	})
}

// relink makes the links on the way to p exist inside too.
func (b *builder) relink(p place) {
	for _, l := range p.links {
		if b.at(l.path).ours() && b.steps[l.path] == nil {
			b.put(Step{Kind: Link, Path: l.path, Source: l.target, Why: "as outside"})
		}
	}
}

// addSockets opens the host's Unix sockets that the policy names, and hides the
// others that the kernel would let through.
func (b *builder) addSockets() {
	b.plan.AllSockets = b.rules.AllUnixSockets
	for _, path := range b.Host.Sockets {
		switch p := b.resolve(path); {
		case p.kind != fs.ModeSocket:
		case b.plan.AllSockets:
			b.show(path, "allowAllUnixSockets")
		case b.at(p.path).fromHost():
			b.put(Step{Kind: Mask, Path: p.path, Why: "host socket"})
		}
	}
	for _, rule := range b.rules.UnixSockets {
		p := b.resolve(rule.Path.Base)
		if p.exists && !b.plantable(p) {
			b.relink(p)
			b.put(Step{Kind: Show, Path: p.path, Source: p.path, Why: "allowUnixSockets", Origin: rule.Origin})
			b.plan.Sockets = append(b.plan.Sockets, p.path)
		}
	}
}

package boundary

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"toerail/internal/pattern"
	"toerail/internal/secret"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

// splitGlob moves the plain folders at the start of a glob into its base.
func splitGlob(p pattern.Path) pattern.Path {
	for p.Glob != "" {
		first, rest, _ := strings.Cut(p.Glob, "/")
		if strings.ContainsAny(first, `*?[{\`) {
			break
		}
		p.Base, p.Glob = filepath.Join(p.Base, first), rest
	}
	return p
}

// resolveDenies adds to each deny its spelling without links, so that it
// decides on the object and not on the name.
func (b *builder) resolveDenies() {
	for _, list := range []*[]settings.PathRule{&b.rules.DenyRead, &b.rules.DenyWrite} {
		rules := slices.Clone(*list)
		for i, rule := range *list {
			rule.Path.Fold = rule.Path.Fold || b.Host.Mac
			rules[i] = rule
			p := splitGlob(rule.Path)
			if p.Base = b.Real(p.Base); p != rule.Path {
				rules = append(rules, settings.PathRule{Path: p, Origin: rule.Origin})
			}
		}
		*list = rules
	}
}

// readDenied reports whether a rule of the user's hides path.
func (b *builder) readDenied(path string) bool {
	if b.readDenies == nil {
		b.readDenies = map[string][]pattern.Path{}
		for _, rule := range b.rules.DenyRead {
			base := folded(strings.TrimSuffix(rule.Path.Base, "/"))
			if filepath.Separator != '/' { // it has other spellings
				base = ""
			}
			b.readDenies[base] = append(b.readDenies[base], rule.Path)
		}
	}
	for dir := folded(path); ; dir = dir[:max(strings.LastIndexByte(dir, '/'), 0)] {
		if denied := slices.ContainsFunc(b.readDenies[dir], func(p pattern.Path) bool { return p.Covers(path) }); denied || dir == "" {
			return denied
		}
	}
}

// folded is the same for any two texts that strings.EqualFold takes for equal.
func folded(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII {
			return unicode.ToUpper(r)
		}
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, text)
}

// narrowDeny reports whether one of the rules covers path, other than by
// covering all of home: that is meant for the user's files, and does not take
// away the program that was asked for, or its own folders.
func (b *builder) narrowDeny(rules []settings.PathRule, path string) bool {
	return slices.ContainsFunc(rules, func(rule settings.PathRule) bool {
		return rule.Path.Covers(path) && !rule.Path.Covers(b.home)
	})
}

// hideDeniedFolders runs before the defaults that show things, so that those
// know what is hidden.
func (b *builder) hideDeniedFolders() {
	for _, rule := range b.rules.DenyRead {
		path := rule.Path.Base
		if rule.Path.Glob != "" || !b.coversHome(path) {
			continue
		}
		hide := Step{Kind: Hide, Path: path, Why: "denyRead", Origin: rule.Origin}
		if b.at(path).fromHost() && b.Real(path) == path {
			b.put(hide)
		}
		if home := b.steps[b.home]; home != nil && home.Origin.Builtin() {
			hide.Path = b.home
			b.put(hide)
		}
	}
}

// addDenies applies the rules that name one path, and those whose glob matches
// a step itself. Other matches are found by the search.
func (b *builder) addDenies() {
	for _, rule := range b.rules.DenyRead {
		if rule.Path.Glob == "" && !b.coversHome(rule.Path.Base) {
			b.restrict(Mask, rule.Path.Base, "denyRead", rule.Origin)
		}
	}
	for _, rule := range b.rules.DenyWrite {
		if rule.Path.Glob == "" {
			b.restrict(Freeze, rule.Path.Base, "denyWrite", rule.Origin)
		}
	}
	for _, s := range b.sorted() {
		for _, rule := range b.rules.DenyWrite {
			// A write deny wins at any depth.
			needed := s.Why == whyNeeded && rule.Path.Covers(b.home)
			if s.Kind == Write && !needed && rule.Path.Covers(s.Source) {
				s.Kind, s.Why, s.Origin = Show, "denyWrite", rule.Origin
			}
		}
	}
}

// restrict masks or freezes what path leads to, wherever that shows inside.
// The links on the way are frozen, or the name could be pointed elsewhere.
func (b *builder) restrict(kind Kind, path, why string, origin verdict.Origin) {
	p := b.Resolve(path)
	for _, l := range p.Links {
		if b.at(l.Path).Kind == Write {
			b.put(Step{Kind: Freeze, Path: l.Path, Why: why, Origin: origin})
		}
	}
	if kind == Freeze || why == whyStore {
		b.addName(p.Path)
	}
	s := Step{Kind: kind, Path: p.Path, Why: why, Origin: origin}
	here := b.at(p.Path)
	// A private folder may hold the name although the host's does not.
	if p.Exists && here.fromHost() || !origin.Builtin() && !here.fromHost() {
		b.restrictAt(s)
	}
	if origin.Builtin() {
		return
	}
	for _, share := range b.Needs.Shares {
		if source := b.Real(share.Source); share.Source != share.Target && pattern.Within(p.Path, source) {
			s.Path = b.inside(share.Target) + p.Path[len(source):]
			b.restrictAt(s)
		}
	}
}

func (b *builder) restrictAt(s Step) {
	here := b.at(s.Path)
	switch {
	case here.Kind == Mask || here.Kind == Hide || here.Kind == Temp && here.Path != s.Path:
	case s.Kind == Freeze && !here.Kind.Writable():
	case s.Kind == Mask:
		b.put(s)
	case here.Path != s.Path:
		b.put(s)
	case here.Kind == Temp:
		here.Kind, here.Why, here.Origin = Hide, s.Why, s.Origin
	default:
		here.Kind, here.Why, here.Origin = Show, s.Why, s.Origin
	}
}

// hideStores keeps credentials, and toerail's own records, out of a wider allow.
// Only a rule for the store itself opens one.
func (b *builder) hideStores() {
	for _, dir := range []string{b.Host.Dirs.OwnState(), b.Host.Dirs.OwnCache()} {
		b.restrict(Mask, dir, whyRecords, verdict.Origin{})
	}
	if b.rules.FilesDisabled {
		return
	}
	for _, rel := range secret.Stores() {
		// Not every program follows the XDG variables.
		for _, path := range [...]string{b.inHome(rel), join(b.Host.Dirs.Home, rel)} {
			p := b.Resolve(path)
			if s := b.steps[p.Path]; (p.Exists || b.at(p.Path).Kind == Write) && (s == nil || s.Origin.Builtin() && s.fromHost() && s.Why != whyNeeded) {
				b.restrict(Mask, path, whyStore, verdict.Origin{})
			}
		}
	}
}

// maskHit hides something that the search found.
func (b *builder) maskHit(path string, kind fs.FileMode, why string, origin verdict.Origin) {
	b.restrict(Mask, path, why, origin)
	if kind != fs.ModeSymlink {
		b.excluded = append(b.excluded, path)
	}
}

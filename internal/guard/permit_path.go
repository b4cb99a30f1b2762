package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/pattern"
	"toerail/internal/verdict"
)

// pathRule is one of the patterns that a Read, Edit or Write rule stands for.
type pathRule struct {
	*Permission
	path pattern.Path
	last string // the pattern's last element, in lower case
}

// pathRules files patterns by how a name that they match ends, so that a
// look-up does not cost the length of the policy.
type pathRules struct {
	all                 []*pathRule
	byName, byExtension map[string][]*pathRule
	others              []*pathRule
}

const (
	globCharacters = `*?[]\`
	maxSpelled     = 1 << 20 // bytes of paths from one rule's choices
)

func (x *pathRules) add(p *Permission, path pattern.Path) {
	r := &pathRule{p, path, strings.ToLower(filepath.Base(path.String()))}
	x.all = append(x.all, r)
	switch ext := filepath.Ext(r.last); {
	case path.Glob == "" || !strings.ContainsAny(r.last, globCharacters):
		x.byName[r.last] = append(x.byName[r.last], r)
	case ext != "" && !strings.ContainsAny(ext, globCharacters):
		x.byExtension[ext] = append(x.byExtension[ext], r)
	default:
		x.others = append(x.others, r)
	}
}

// naming returns the patterns for that very path.
func (x *pathRules) naming(file string) (found []*pathRule) {
	name := strings.ToLower(filepath.Base(file))
	for _, rules := range [...][]*pathRule{x.byName[name], x.byExtension[filepath.Ext(name)], x.others} {
		for _, r := range rules {
			if r.path.Match(file) {
				found = append(found, r)
			}
		}
	}
	return found
}

// covering returns the patterns for a path, or for a folder above it.
func (x *pathRules) covering(file string) (found []*pathRule) {
	for last := ""; file != last; last, file = file, filepath.Dir(file) {
		found = append(found, x.naming(file)...)
	}
	return found
}

// reads returns the rules against reading. A file that may not be read may not be written either.
func (b *breaches) reads() *pathRules {
	if b.Permissions.reads == nil {
		b.Permissions.reads = b.pathRules("Read")
	}
	return b.Permissions.reads
}

// writes returns the rules against changing.
func (b *breaches) writes() *pathRules {
	if b.Permissions.writes == nil {
		b.Permissions.writes = b.pathRules("Edit", "Write")
	}
	return b.Permissions.writes
}

func (b *breaches) pathRules(tools ...string) *pathRules {
	all, rules := b.Permissions, &pathRules{byName: map[string][]*pathRule{}, byExtension: map[string][]*pathRule{}}
	type list struct {
		file, tool string
		level      verdict.Level
	}
	except := map[list]*pattern.Path{}
	for i := range slices.Backward(all.Rules) { // !x cancels only the rules before it, in its own list
		p := &all.Rules[i]
		if p.Spec == "" || !slices.Contains(tools, p.Tool) {
			continue
		}
		in := list{p.Origin.File, p.Tool, p.Level}
		spec, negated := strings.CutPrefix(p.Spec, "!")
		for _, path := range b.rulePaths(p, spec) {
			if negated || path.Glob != "" {
				path.Except = except[in]
			}
			if negated {
				except[in] = new(path)
			} else {
				rules.add(p, path)
			}
		}
	}
	return rules
}

// rulePaths returns a rule's patterns under each working folder, and where its links lead.
func (b *breaches) rulePaths(p *Permission, spec string) (paths []pattern.Path) {
	folders := []string{b.Workspace}
	if !strings.HasPrefix(spec, "/") && !strings.HasPrefix(spec, "~") {
		folders = append(folders, b.Permissions.Folders...)
	}
	texts, _ := pattern.Spellings(spec, maxSpelled) // loading the policy refuses more
	for _, text := range texts {
		for _, dir := range folders {
			path, err := pattern.ParseRule(text, pattern.Anchors{Home: b.Dirs.Home, Root: p.Root, Cwd: dir}, true)
			if err != nil {
				continue // loading the policy has said so
			}
			paths = append(paths, path)
			if name, ok := strings.CutPrefix(path.Glob, "**/"); ok && !strings.ContainsAny(name, globCharacters) {
				path.Base, path.Glob = filepath.Join(path.Base, name), ""
			}
			if target := b.leadsTo(path.Base); target != path.Base {
				path.Base = target
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func (b *breaches) leadsTo(file string) string {
	if b.Offline {
		return file
	}
	return b.links.Real(file)
}

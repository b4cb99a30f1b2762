package settings

import (
	"iter"
	"os"
	"path/filepath"

	"toerail/internal/pattern"
)

// maxLinks is Linux's limit on the links in one path.
const maxLinks = 40

// ancestors yields a path, then each folder above it.
func ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for previous := ""; path != previous && yield(path); {
			previous, path = path, filepath.Dir(path)
		}
	}
}

// resolution is where a path leads, and the links on the way there.
type resolution struct {
	target string
	links  []string
}

// resolver follows links, dangling ones too, and looks at each name once.
type resolver map[string]resolution

func (r resolver) resolve(path string) resolution { return r.follow(path, maxLinks) }

func (r resolver) follow(path string, budget int) resolution {
	if known, ok := r[path]; ok {
		return known
	}
	dir := filepath.Dir(path)
	if dir == path {
		return resolution{target: path}
	}
	parent := r.follow(dir, budget)
	found := resolution{filepath.Join(parent.target, filepath.Base(path)), parent.links}
	if text, err := os.Readlink(found.target); err == nil {
		link := found.target
		found.links = append([]string{link}, found.links...)
		if !filepath.IsAbs(text) {
			text = filepath.Join(parent.target, text)
		}
		if budget > 0 {
			next := r.follow(filepath.Clean(text), budget-1)
			found = resolution{next.target, append(found.links, next.links[:min(len(next.links), maxLinks)]...)}
		}
		// The kernel applies .. after a link, not before, so it has the last word.
		if target, err := filepath.EvalSymlinks(link); err == nil {
			found.target = target
		}
	}
	r[path] = found
	return found
}

// limitByLinks stops a link that was made inside the boundary from redirecting
// an allow. A repository's entries are pinned to their targets by trust; for
// the others nothing records where the link led when the user wrote them.
func (l *loader) limitByLinks() {
	if !l.live((*Entry).opensPath) {
		return
	}
	links := resolver{}
	writable := map[string]bool{links.resolve(l.options.Workspace).target: true}
	for _, e := range l.Entries {
		if e.Ignored != "" || !e.opensPath() {
			continue
		}
		if e.path.Glob != "" && e.Key != keyAllow {
			if _, err := os.Lstat(e.path.String()); err == nil && !e.Source.Scope.inRepository() {
				e.path = pattern.Literal(e.path.String()) // a real name, such as app/[id]
			}
		}
		e.Target = links.resolve(e.path.Base).target
		if e.effect == allowWrite {
			writable[e.Target] = true
		}
	}
	for _, e := range l.Entries {
		if e.Target == "" || !anyWithin(links.resolve(e.path.Base).links, writable) {
			continue
		}
		if e.Source.Scope.inRepository() {
			e.path.Base = e.Target
		} else {
			l.leaveOut(e, "it passes through a link that the sandbox can change", "name the real path, "+e.Target+", if you mean it")
		}
	}
}

func anyWithin(paths []string, dirs map[string]bool) bool {
	for _, path := range paths {
		for dir := range ancestors(filepath.Dir(path)) {
			if dirs[dir] {
				return true
			}
		}
	}
	return false
}

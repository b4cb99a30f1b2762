package settings

import (
	"iter"
	"os"
	"path/filepath"

	"toerail/internal/pattern"
	"toerail/internal/realpath"
)

// ancestors yields a path, then each folder above it.
func ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for previous := ""; path != previous && yield(path); {
			previous, path = path, folderOf(path)
		}
	}
}

// folderOf is filepath.Dir for a path that is clean already, at a fraction of the cost.
func folderOf(path string) string {
	dir, _ := filepath.Split(path)
	if len(dir) > len(filepath.VolumeName(dir))+1 {
		return dir[:len(dir)-1]
	}
	return dir
}

// limitByLinks stops a link that was made inside the boundary from redirecting
// an allow. A repository's entries are pinned to their targets by trust; for
// the others nothing records where the link led when the user wrote them.
func (l *loader) limitByLinks() {
	if !l.live((*Entry).opensPath) {
		return
	}
	links := realpath.Resolver{}
	writable := map[string]bool{links.Real(l.options.Workspace): true}
	for _, e := range l.Entries {
		if e.Ignored != "" || !e.opensPath() {
			continue
		}
		if e.path.Glob != "" && e.Key != keyAllow {
			if _, err := os.Lstat(e.path.String()); err == nil && !e.Source.Scope.inRepository() {
				e.path = pattern.Literal(e.path.String()) // a real name, such as app/[id]
			}
		}
		e.Target = links.Real(e.path.Base)
		if e.effect == allowWrite {
			writable[e.Target] = true
		}
	}
	for _, e := range l.Entries {
		if e.Target == "" || e.isGuard() || !anyWithin(links.Resolve(e.path.Base).Links, writable) {
			continue
		}
		if e.Source.Scope.inRepository() {
			e.path.Base = e.Target
		} else {
			l.leaveOut(LeftOut, e, "it passes through a link that the sandbox can change", "name the real path, "+e.Target+", if you mean it")
		}
	}
}

func anyWithin(links []realpath.Link, dirs map[string]bool) bool {
	for _, link := range links {
		for dir := range ancestors(filepath.Dir(link.Path)) {
			if dirs[dir] {
				return true
			}
		}
	}
	return false
}

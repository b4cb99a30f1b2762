package boundary

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is the kernel's own limit on links in one path.
const maxLinks = 40

// place is where a path leads.
type place struct {
	path   string // without links; past the last part that exists, as spelled
	links  []link // those followed on the way
	exists bool
	kind   fs.FileMode
}

type link struct{ path, target string }

// resolver follows links like filepath.EvalSymlinks, but also tells which it
// followed: those the inside can write must not be trusted, and those in a
// hidden folder must be made again.
type resolver struct{ seen map[string]entry }

type entry struct {
	exists bool
	kind   fs.FileMode
	target string
}

func newResolver() *resolver { return &resolver{seen: map[string]entry{}} }

func (r *resolver) real(path string) string { return r.resolve(path).path }

func (r *resolver) resolve(path string) place {
	p := place{path: "/", exists: true, kind: fs.ModeDir}
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == "" || name == "." {
			continue
		}
		next := filepath.Join(p.path, name)
		e := r.lstat(next)
		switch {
		case !e.exists || e.target != "" && len(p.links) == maxLinks:
			return place{path: filepath.Join(next, rest), links: p.links}
		case e.target != "":
			p.links = append(p.links, link{next, e.target})
			rest = e.target + "/" + rest
			if filepath.IsAbs(e.target) {
				p.path = "/"
			}
		default:
			p.path, p.kind = next, e.kind
		}
	}
	return p
}

func (r *resolver) lstat(path string) entry {
	e, ok := r.seen[path]
	if ok {
		return e
	}
	if info, err := os.Lstat(path); err == nil {
		e = entry{exists: true, kind: info.Mode().Type()}
		if e.kind == fs.ModeSymlink {
			e.target, err = os.Readlink(path)
			e.exists = err == nil
		}
	}
	r.seen[path] = e
	return e
}

package boundary

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is the kernel's own limit on links in one path.
const maxLinks = 40

// place is where a path leads.
type place struct {
	path    string // without links; past the last part that exists, as spelled
	links   []link // those followed on the way
	exists  bool
	tooLong bool
	kind    fs.FileMode
}

type link struct{ path, target string }

// resolver follows links like filepath.EvalSymlinks, but also tells which it
// followed: those the inside can write must not be trusted, and those in a
// hidden folder must be made again.
type resolver struct{ seen map[string]*place }

func newResolver() *resolver { return &resolver{seen: make(map[string]*place, 512)} }

func (r *resolver) real(path string) string { return r.resolve(path).path }

// resolve takes an absolute path.
func (r *resolver) resolve(path string) place { return *r.follow(path, maxLinks) }

func (r *resolver) follow(path string, budget int) *place {
	p, ok := r.seen[path]
	if !ok {
		// A chain that is too long from here may be short enough from further on.
		if p = r.lookUp(path, budget); !p.tooLong {
			r.seen[path] = p
		}
	}
	return p
}

func (r *resolver) lookUp(path string, budget int) *place {
	i := strings.LastIndexByte(path, '/')
	if i < 0 || path == "/" {
		return &place{path: "/", exists: path == "" || path == "/", kind: fs.ModeDir}
	}
	parent, name := r.follow(path[:i], budget), path[i+1:]
	p := &place{path: path, links: parent.links, tooLong: parent.tooLong}
	if parent.path != path[:i] || name == "" || name == "." || name == ".." {
		p.path = filepath.Join(parent.path, name)
	}
	if !parent.exists {
		return p
	}
	info, err := os.Lstat(p.path)
	if err != nil {
		return p
	}
	if info.Mode().Type() != fs.ModeSymlink {
		p.exists, p.kind = true, info.Mode().Type()
		return p
	}
	target, err := os.Readlink(p.path)
	if p.tooLong = budget == 0 || len(p.links) > maxLinks; err != nil || p.tooLong {
		return p
	}
	next := target
	if !filepath.IsAbs(target) {
		next = parent.path + "/" + target
	}
	end := *r.follow(next, budget-1)
	end.links = slices.Concat(p.links, []link{{p.path, target}}, end.links[:min(len(end.links), maxLinks)])
	return &end
}

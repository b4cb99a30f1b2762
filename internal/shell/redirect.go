package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// output is a file that a redirection opens for writing.
type output struct {
	path       string
	keep, main bool // >>; it gets standard output
}

// redirected runs do with its redirections.
func (in *interp) redirected(s *state, f frame, redirs []*syntax.Redirect, do func(*state, frame) flow) flow {
	if len(redirs) == 0 {
		return do(s, f)
	}
	x := in.expander(s, f)
	c := in.call(s, f, nil)
	var outputs []output
	var sink *strings.Builder
	for _, r := range redirs {
		fd := ""
		if r.N != nil {
			fd = r.N.Value
		}
		if data, ok := in.input(x, c, r); ok && (fd == "" || fd == "0") {
			f.stdin = &data
			continue
		} else if ok {
			x.assign("<"+fd, text(data))
			if r.Op != syntax.RdrInOut {
				continue
			}
		}
		target, main := x.target(r.Word), fd == "" || fd == "1"
		if r.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == "" {
			target = "/dev/fd/" + target
		}
		switch path := c.Path(target); {
		case path == "/dev/stdout", path == "/dev/fd/1":
		case path == "/dev/null", path == "/dev/fd/-":
			if main {
				f.out, sink = new(strings.Builder), nil
			}
		case strings.HasPrefix(path, "/dev/fd/"), path == "/dev/stderr", path == "/dev/tty":
			if main {
				f.out, sink = &in.stderr, nil
			}
		default:
			keep := r.Op == syntax.AppOut || r.Op == syntax.AppAll || r.Op == syntax.RdrInOut
			outputs = append(outputs, output{path, keep, main})
			if main {
				sink = new(strings.Builder)
				f.out = sink
			}
		}
	}
	result := do(x.state, f)
	for _, o := range outputs {
		data := in.Holes.Derived()
		if o.main && sink != nil {
			data = sink.String()
		}
		in.Programs.Write(c, o.path, data, o.keep)
	}
	return result
}

// input returns what a redirection feeds in, if it is one of input.
func (in *interp) input(x *expander, c *Call, r *syntax.Redirect) (string, bool) {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return x.document(r), true
	case syntax.WordHdoc:
		return x.literal(r.Word) + "\n", true
	case syntax.RdrIn, syntax.RdrInOut:
		return in.Programs.Read(c, c.Path(x.target(r.Word))), true
	case syntax.DplIn:
		return x.state.vars["<"+r.Word.Lit()].String(), true
	default:
		return "", false
	}
}

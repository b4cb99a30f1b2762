package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxWordDepth = 500
	blanks       = " \t\n" // IFS, unless it is set
)

// expander expands the words of one command. The expand package is not used for
// that: it loses quotes inside ${...}, and cannot tell that a value is unknown.
type expander struct {
	in    *interp
	frame frame
	state *state

	outputs    map[syntax.Node]string // each substitution runs once
	emptyLists int                    // how often a quoted $@ has given nothing
	listed     int                    // folder entries that the current glob has looked at
	splitting  bool                   // the word becomes fields, not one string
}

func (in *interp) expander(s *state, f frame) *expander { return &expander{in: in, frame: f, state: s} }

// variable is lookup for a value that will be copied.
func (x *expander) variable(name string) variable {
	v := x.in.lookup(x.state, name)
	if !x.in.spend(x.state, v.size()>>8+len(v.list)>>2) {
		return text("")
	}
	return v
}

// value is variable, with a hole for one that is not set.
func (x *expander) value(name string) variable {
	if v := x.variable(name); v.set {
		return v
	}
	return text(x.missing(name))
}

func (x *expander) ifs() string {
	if v := x.state.vars["IFS"]; v.set && Known(v.String()) {
		return x.variable("IFS").String()
	}
	return blanks
}

// walk visits the nodes of a word, but not the commands in it. It reports
// whether the word is shallow enough to expand.
func (x *expander) walk(root syntax.Node, visit func(syntax.Node)) bool {
	depth := 0
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			depth--
			return true
		}
		visit(node)
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return false
		}
		if depth == maxWordDepth {
			x.in.giveUp(x.state, string(tooDeep))
			return false
		}
		depth++
		return true
	})
	return !x.in.exhausted
}

func (x *expander) once(node syntax.Node, run func() string) string {
	out, ok := x.outputs[node]
	if !ok {
		if out = run(); x.outputs == nil {
			x.outputs = map[syntax.Node]string{}
		}
		x.outputs[node] = out
	}
	x.in.spend(x.state, 1+len(out)>>8)
	return out
}

func (x *expander) substitute(node *syntax.CmdSubst) string {
	return x.once(node, func() string {
		return x.in.capture(x.state, x.frame, func(f frame) flow {
			if len(node.Stmts) == 1 && node.Stmts[0].Cmd == nil { // $(< file)
				return x.in.redirected(x.state, f, node.Stmts[0].Redirs, func(s *state, f frame) flow {
					f.out.WriteString(*f.stdin)
					return succeeds(s)
				})
			}
			return x.in.stmts([]*state{x.state}, f, node.Stmts)
		})
	})
}

func (x *expander) pipe(node *syntax.ProcSubst) string {
	return x.once(node, func() string {
		out := x.in.capture(x.state, x.frame, func(f frame) flow {
			stdin := *f.stdin
			f.stdin = &stdin
			return x.in.stmts([]*state{x.state}, f, node.Stmts)
		})
		if node.Op == syntax.CmdOut {
			x.in.stderr.WriteString(out)
			return "/dev/null"
		}
		x.in.pipes++
		name := "/proc/self/fd/" + strconv.Itoa(62+x.in.pipes)
		x.in.Programs.Pipe(x.in.call(x.state, x.frame, nil), name, out)
		return name
	})
}

// unknown is the value of a word that cannot be expanded. Its commands still run.
func (x *expander) unknown(word syntax.Node) string {
	var from []string
	x.walk(word, func(node syntax.Node) {
		if node, ok := node.(*syntax.CmdSubst); ok {
			from = append(from, x.substitute(node))
		}
	})
	return x.in.Holes.Derived(from...)
}

// unsplit expands a word that stays one string. There may be none.
func (x *expander) unsplit(word *syntax.Word, at place) []piece {
	if word == nil {
		return nil
	}
	defer func(before bool) { x.splitting = before }(x.splitting)
	x.splitting = false
	return x.pieces(nil, word.Parts, at)
}

func (x *expander) literal(word *syntax.Word) string { return joined(x.unsplit(word, inWord)) }

func (x *expander) document(r *syntax.Redirect) string {
	var body string
	if quoted := r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`); quoted && r.Hdoc != nil {
		body = r.Hdoc.Lit()
		x.in.spend(x.state, len(body)>>8)
	} else {
		body = joined(x.unsplit(r.Hdoc, inDocument))
	}
	if r.Op != syntax.DashHdoc {
		return body
	}
	var trimmed strings.Builder
	for line := range strings.Lines(body) {
		trimmed.WriteString(strings.TrimLeft(line, "\t"))
	}
	return trimmed.String()
}

// target expands the word of a redirection.
func (x *expander) target(word *syntax.Word) string {
	if fields := x.fields([]*syntax.Word{word}); len(fields) > 0 {
		return fields[0]
	}
	return ""
}

// fields expands a command's words. It returns none once a limit is reached.
func (x *expander) fields(words []*syntax.Word) []string {
	fields := make([]string, 0, len(words))
	x.splitting = true
	for _, word := range words {
		if lit := word.Lit(); lit != "" && !strings.ContainsAny(lit, `\~*?[{`) {
			x.in.work += len(lit) >> 8
			fields = append(fields, lit)
			continue
		}
		alternatives, ok := x.braces(word)
		if !ok {
			fields = append(fields, x.unknown(word))
		}
		for _, parts := range alternatives {
			splitFields(x.argument(parts, len(alternatives) == 1), x.ifs(), func(field []piece) {
				if !x.in.spend(x.state, 1) {
					return
				}
				if found := x.glob(field); len(found) > 0 {
					fields = append(fields, found...)
				} else {
					fields = append(fields, joined(field))
				}
			})
		}
	}
	if !x.in.spend(x.state, len(words)>>1) {
		return nil
	}
	return fields
}

// argument expands one word. In one that looks like an assignment, as of=~/x does, tildes count as they do there.
func (x *expander) argument(parts []syntax.WordPart, asWritten bool) []piece {
	if len(parts) == 0 {
		return nil
	}
	if lit, ok := parts[0].(*syntax.Lit); ok && asWritten {
		if name, value, ok := strings.Cut(lit.Value, "="); ok && syntax.ValidName(name) {
			return x.pieces([]piece{{name + "=", written}}, append([]syntax.WordPart{&syntax.Lit{Value: value}}, parts[1:]...), inValue)
		}
	}
	return x.pieces(nil, parts, inWord)
}

package shell

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"toerail/internal/secret"
)

const (
	maxListed    = 20_000 // folder entries that globs may look at; later globs stay as written
	maxWordDepth = 500
	maxReplaced  = 1 << 22 // a value's length times its replacement's
)

// expander expands the words of one command. It is the expand package's environment.
type expander struct {
	in    *interp
	frame frame
	state *state
	globs map[string]string

	outputs  map[syntax.Node]string // each substitution runs once
	fallback []string               // the word gives these variables a default
	required []string               // the word stops the shell if these are empty
	longest  int                    // longer values count as unknown
}

func (in *interp) expander(s *state, f frame) *expander { return &expander{in: in, frame: f, state: s} }

// Get implements expand.Environ.
func (x *expander) Get(name string) expand.Variable {
	if user, ok := strings.CutPrefix(name, "HOME "); ok { // ~user
		if home := x.Get("HOME"); path.Base(home.Str) == user {
			return home
		} else if user == "root" {
			return text("/root")
		}
		return text("/home/" + user)
	}
	v := x.in.lookup(x.state, name)
	size := len(v.Str) + 64*len(v.List)
	switch {
	case !x.in.spend(x.state, size>>8):
		return text("")
	case x.longest > 0 && size > x.longest:
		return text(x.in.Holes.Derived(v.String()))
	case v.Set || slices.Contains(x.fallback, name):
		return v
	case x.state.nounset || slices.Contains(x.required, name):
		return text(x.in.Holes.Derived())
	}
	return text(x.in.Holes.unset(name))
}

// Set implements expand.WriteEnviron.
func (x *expander) Set(name string, v expand.Variable) error {
	x.assign(name, v)
	return nil
}

// Each implements expand.Environ.
func (x *expander) Each(func(string, expand.Variable) bool) {}

func (x *expander) assign(name string, v expand.Variable) {
	_, inherited := x.in.Env(name)
	v.Exported = v.Exported || inherited || x.state.vars[name].Exported
	x.in.spend(x.state, len(x.state.vars)>>4)
	x.state = x.state.clone()
	x.state.put(name, v)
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
			x.in.giveUp(x.state, "it is nested too deeply")
			return false
		}
		depth++
		return true
	})
	return !x.in.exhausted
}

// prepare returns the configuration for one word, or nil if it cannot be expanded.
func (x *expander) prepare(word *syntax.Word) *expand.Config {
	x.fallback, x.required, x.longest = nil, nil, 0
	replacements := 0
	ok := x.walk(word, func(node syntax.Node) {
		p, ok := node.(*syntax.ParamExp)
		if ok && p.Repl != nil {
			replacements++
			x.longest = max(min(2048>>min(3*(replacements-1), 11), maxReplaced/int(word.End().Offset()-word.Pos().Offset()+1)), 1)
		}
		if !ok || p.Exp == nil || p.Param == nil {
			return
		}
		switch p.Exp.Op {
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
			// The agent's shell may have a secret that we do not, and then no default hides it.
			if !secret.Variable(p.Param.Value, "a value") {
				x.fallback = append(x.fallback, p.Param.Value)
			}
		case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
			x.fallback = append(x.fallback, p.Param.Value)
		case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
			x.required = append(x.required, p.Param.Value)
		default:
		}
	})
	if !ok {
		return nil
	}
	return &expand.Config{
		Env: x, ProcSubst: x.pipe, ExtGlob: true, DotGlob: x.state.dotglob, GlobStar: x.state.globstar,
		CmdSubst: func(w io.Writer, node *syntax.CmdSubst) error {
			_, err := io.WriteString(w, x.substitute(node))
			return err
		},
	}
}

func (x *expander) once(node syntax.Node, run func() string) string {
	out, ok := x.outputs[node]
	if !ok {
		if out = run(); x.outputs == nil {
			x.outputs = map[syntax.Node]string{}
		}
		x.outputs[node] = out
		x.in.spend(x.state, len(out)>>8)
	}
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

func (x *expander) pipe(node *syntax.ProcSubst) (string, error) {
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
	}), nil
}

// unknown is the value of a word that cannot be expanded. Its commands still run.
func (x *expander) unknown(word *syntax.Word) string {
	var from []string
	x.walk(word, func(node syntax.Node) {
		if node, ok := node.(*syntax.CmdSubst); ok {
			from = append(from, x.substitute(node))
		}
	})
	return x.in.Holes.Derived(from...)
}

// with expands a word to one string.
func (x *expander) with(word *syntax.Word, how func(*expand.Config, *syntax.Word) (string, error)) string {
	if word == nil {
		return ""
	}
	if config := x.prepare(word); config != nil && supported(x, word) {
		if value, err := how(config, word); err == nil {
			return value
		}
	}
	return x.unknown(word)
}

// supported reports whether the expand package knows all of a word: it does not know zsh's additions.
func supported(x *expander, word *syntax.Word) bool {
	ok := true
	x.walk(word, func(node syntax.Node) {
		if p, is := node.(*syntax.ParamExp); is && (p.Param == nil || p.Flags != nil || p.Modifiers != nil) {
			ok = false
		}
	})
	return ok
}

func (x *expander) literal(word *syntax.Word) string { return x.with(word, expand.Literal) }

func (x *expander) document(r *syntax.Redirect) string {
	quoted := len(r.Word.Parts) != 1 || r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`)
	if quoted && r.Hdoc != nil {
		return r.Hdoc.Lit()
	}
	return x.with(r.Hdoc, expand.Document)
}

// target expands the word of a redirection.
func (x *expander) target(word *syntax.Word) string {
	if fields := x.fields([]*syntax.Word{word}); len(fields) > 0 {
		return fields[0]
	}
	return ""
}

func (x *expander) fields(words []*syntax.Word) []string {
	fields := make([]string, 0, len(words))
	for _, word := range words {
		if lit := word.Lit(); lit != "" && !strings.ContainsAny(lit, `\~*?[{`) {
			fields = append(fields, lit)
			continue
		}
		more := x.split(word)
		if !x.in.spend(x.state, len(more)) {
			return nil
		}
		fields = append(fields, more...)
	}
	return fields
}

func (x *expander) split(word *syntax.Word) []string {
	config := x.prepare(word)
	if config == nil || !supported(x, word) {
		return []string{x.unknown(word)}
	}
	written, err := expand.Fields(config, word)
	if err != nil {
		// Counting to a million is harmless; other braces of that size are padding.
		if lit := word.Lit(); strings.Contains(err.Error(), "brace") && (strings.Count(lit, "{") != 1 || strings.Contains(lit, ",")) {
			x.in.giveUp(x.state, "its braces expand to more than can be followed")
		}
		return []string{x.unknown(word)}
	}
	if lit, ok := word.Parts[0].(*syntax.Lit); ok && len(written) == 1 {
		if name, rest, ok := strings.Cut(lit.Value, "=~"); ok && syntax.ValidName(name) && (rest == "" || rest[0] == '/') {
			written[0] = name + "=" + x.Get("HOME").Str + written[0][len(name)+2:] // of=~/x
		}
	}
	i := slices.IndexFunc(written, func(field string) bool { return strings.ContainsAny(field, "*?[(") })
	if i < 0 || x.in.ReadDir == nil || x.state.remote != "" {
		return written
	}
	// On Windows the library takes /c/* for a path below $PWD, and joins with backslashes.
	unrooted := runtime.GOOS == "windows" && strings.HasPrefix(written[i], "/")
	config.ReadDir2 = func(dir string) ([]fs.DirEntry, error) {
		if dir = filepath.ToSlash(dir); unrooted {
			dir = "/" + strings.TrimLeft(strings.TrimPrefix(dir, x.Get("PWD").Str), "/")
		}
		return x.list(dir)
	}
	found, err := expand.Fields(config, word)
	if err != nil || x.in.listed > maxListed {
		return written
	}
	for j, field := range found {
		if runtime.GOOS == "windows" && !slices.Contains(written, field) {
			if field = filepath.ToSlash(field); unrooted {
				field = "/" + field
			}
		}
		if found[j] = Plain(field); !Known(field) && slices.Contains(written, field) {
			found[j] = field
		} else if !slices.Contains(written, field) {
			if x.globs == nil {
				x.globs = map[string]string{}
			}
			x.globs[found[j]] = x.in.absolute(x.state, written[i])
		}
	}
	return found
}

func (x *expander) list(dir string) ([]fs.DirEntry, error) {
	if x.in.listed > maxListed {
		return nil, errors.ErrUnsupported
	}
	entries, err := x.in.ReadDir(x.in.Names.In(dir))
	x.in.listed += len(entries) + 1
	return entries, err
}

// matches compares a value with a pattern, and says whether the answer is sure.
func (x *expander) matches(value string, word *syntax.Word) (matches, sure bool) {
	glob := x.with(word, expand.Pattern)
	if glob == "*" || Known(value+glob) && !pattern.HasMeta(glob, 0) && !strings.ContainsAny(glob, `\(`) {
		return glob == "*" || glob == value, true
	}
	if !Known(value+glob) || strings.ContainsAny(glob, "[(") || len(value)*len(glob) > maxReplaced {
		return false, false
	}
	// In a pattern, unlike a path, * matches a slash.
	matches, err := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(value, "/", "\x00"))
	return matches, err == nil
}

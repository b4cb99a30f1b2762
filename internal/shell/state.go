package shell

import (
	"maps"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// state is one way that the shell could be at some point. Where a command may
// succeed or fail with different results, as cd does, both are followed.
type state struct {
	dir, remote string
	vars        map[string]expand.Variable
	funcs       map[string]*syntax.Stmt
	aliases     map[string]string
	args        []string // $0, $1 and so on
	pushed      []string // by pushd

	errexit, nounset, dotglob, globstar bool

	shared bool // vars belongs to another state too, and is copied before a write
}

func (s *state) clone() *state {
	s.shared = true
	next := *s
	return &next
}

func (s *state) own() {
	if s.shared {
		s.vars, s.shared = maps.Clone(s.vars), false
	}
}

func text(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (s *state) set(name, value string) { s.put(name, text(value)) }

func (s *state) put(name string, v expand.Variable) {
	if s.own(); s.vars == nil {
		s.vars = map[string]expand.Variable{}
	}
	s.vars[name] = v
}

// restore gives a variable the value that it has in another state.
func (s *state) restore(name string, from *state) {
	if v, ok := from.vars[name]; ok {
		s.put(name, v)
	} else {
		s.own()
		delete(s.vars, name)
	}
}

func with[V string | *syntax.Stmt](table map[string]V, name string, value V) map[string]V {
	next := map[string]V{}
	maps.Copy(next, table)
	next[name] = value
	return next
}

func (s *state) withFunction(name string, body *syntax.Stmt) *state {
	s = s.clone()
	s.funcs = with(s.funcs, name, body)
	return s
}

func (s *state) withAlias(name, value string) *state {
	s = s.clone()
	s.aliases = with(s.aliases, name, value)
	return s
}

func (s *state) assigned() map[string]string {
	values := make(map[string]string, len(s.vars))
	for name, v := range s.vars {
		if v.Set && syntax.ValidName(name) {
			values[name] = v.String()
		}
	}
	return values
}

func sameVariable(a, b expand.Variable) bool {
	return a.Set == b.Set && a.Str == b.Str && slices.Equal(a.List, b.List)
}

func (s *state) equal(o *state) bool {
	return s == o || s.dir == o.dir && s.errexit == o.errexit && s.nounset == o.nounset && s.dotglob == o.dotglob &&
		slices.Equal(s.args, o.args) && maps.Equal(s.funcs, o.funcs) && maps.EqualFunc(s.vars, o.vars, sameVariable)
}

// lookup returns a variable, which is not Set if nothing is known to set it.
func (in *interp) lookup(s *state, name string) expand.Variable {
	if v, ok := s.vars[name]; ok {
		return v
	}
	switch name {
	case "PWD":
		return text(s.dir)
	case "IFS":
		return text(" \t\n")
	case "@", "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, s.args[min(1, len(s.args)):]...)}
	case "#":
		return text(strconv.Itoa(max(len(s.args)-1, 0)))
	case "BASH_SOURCE":
		name = "0"
	case "?", "!", "$", "-", "_", "RANDOM", "SRANDOM", "SECONDS", "LINENO", "PPID", "BASHPID", "UID", "EUID", "HOSTNAME", "OLDPWD", "OPTARG", "REPLY":
		return text(in.Holes.Derived())
	}
	if n, err := strconv.Atoi(name); err == nil {
		if n >= 0 && n < len(s.args) {
			return text(s.args[n])
		}
		return expand.Variable{}
	}
	if s.remote != "" {
		if name == "HOME" {
			return text(RemoteHome)
		}
		return expand.Variable{}
	}
	if value, ok := in.Env(name); ok {
		return text(value)
	}
	return expand.Variable{}
}

package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func (in *interp) simple(s *state, f frame, cmd *syntax.CallExpr) flow {
	x := in.expander(s, f)
	args := x.fields(cmd.Args)
	// $SUDO rm ... is rm, when the variable is empty.
	for len(args) > 1 {
		if h, ok := in.Holes.Only(args[0]); !ok || h.Kind != Unset {
			break
		}
		args = args[1:]
	}
	before := x.state
	for _, a := range cmd.Assigns {
		x.assignment(a, len(args) > 0, false)
	}
	if len(args) == 0 {
		if len(x.outputs) > 0 {
			return either(x.state)
		}
		return succeeds(x.state)
	}
	result := in.invoke(x.state, f, args, x.globs)
	if len(cmd.Assigns) == 0 {
		return result
	}
	// The assignments were for that command alone.
	restore := func(states []*state) []*state {
		states = slices.Clone(states)
		for i := range states {
			states[i] = states[i].clone()
			for _, a := range cmd.Assigns {
				if a.Name != nil {
					states[i].restore(a.Name.Value, before)
				}
			}
		}
		return states
	}
	return flow{restore(result.ok), restore(result.fail)}
}

// invoke runs an alias, a function, a builtin or a program.
func (in *interp) invoke(s *state, f frame, args []string, globs map[string]string) flow {
	if alias, ok := s.aliases[args[0]]; ok {
		inner := s.clone()
		inner.aliases, inner.args = nil, args
		in.evaluate(inner, f, alias+` "$@"`)
		return either(s)
	}
	body, ok := s.funcs[args[0]]
	if !ok {
		return in.dispatch(s, f, args, globs)
	}
	return in.activate(s, f, args[0], func() flow {
		return in.withArgs(s, f, args[1:], func(inner *state, f frame) (result flow) {
			in.nested(s, func() { result = in.stmt(inner, f, body) })
			return result
		})
	})
}

// withArgs runs a function's body or a sourced file, which return leaves.
func (in *interp) withArgs(s *state, f frame, args []string, do func(*state, frame) flow) flow {
	inner := s.clone()
	inner.args = append([]string{in.lookup(s, "0").Str}, args...)
	var returned []*state
	f.returns = &returned
	end := do(inner, f)
	end = end.plus(either(returned...))
	for _, states := range [][]*state{end.ok, end.fail} {
		for i := range states {
			states[i] = states[i].clone()
			states[i].args = s.args
		}
	}
	return end
}

// dispatch runs a builtin or a program.
func (in *interp) dispatch(s *state, f frame, args []string, globs map[string]string) flow {
	c := in.call(s, f, args)
	c.Globs = globs
	if !Known(args[0]) && !strings.Contains(args[0], "/") {
		in.Programs.Code(c, args[0])
	}
	if run := builtin(c); run != nil {
		in.Programs.Builtin(c)
		return run(in, c, f)
	}
	out := in.Programs.Run(c)
	if in.spend(s, len(out)>>8) {
		f.out.WriteString(out)
	}
	return either(s)
}

func (x *expander) assignment(a *syntax.Assign, export, bare bool) {
	if a.Name == nil { // as in export "$line"
		for _, field := range x.fields([]*syntax.Word{a.Value}) {
			if name, value, ok := strings.Cut(field, "="); ok && syntax.ValidName(name) {
				x.assign(name, expand.Variable{Set: true, Kind: expand.String, Str: value, Exported: export})
			}
		}
		return
	}
	old := x.in.lookup(x.state, a.Name.Value)
	v := old
	switch {
	case a.Naked && (bare || !old.Set):
		return
	case a.Naked:
	case a.Array != nil || a.Index != nil:
		v = expand.Variable{Set: true, Kind: expand.Indexed}
		if a.Append || a.Index != nil {
			v.List = slices.Clone(old.List)
		}
		if a.Array == nil {
			v.List = append(v.List, x.literal(a.Value))
			break
		}
		for _, element := range a.Array.Elems {
			if element.Value != nil {
				v.List = append(v.List, x.fields([]*syntax.Word{element.Value})...)
			}
		}
	case a.Append:
		v = text(old.String() + x.literal(a.Value))
	default:
		v = text(x.literal(a.Value))
	}
	v.Exported = export
	x.in.spend(x.state, len(v.Str)>>8+len(v.List)>>2)
	x.assign(a.Name.Value, v)
}

// declare is export, local, declare and their kin.
func (in *interp) declare(s *state, f frame, clause *syntax.DeclClause) flow {
	x := in.expander(s, f)
	args, export := []string{clause.Variant.Value}, clause.Variant.Value == "export"
	var names []string
	sets := false
	for _, a := range clause.Args {
		if a.Name == nil && strings.HasPrefix(a.Value.Lit(), "-") {
			args, export = append(args, a.Value.Lit()), export || strings.Contains(a.Value.Lit(), "x")
			continue
		}
		x.assignment(a, export, !export)
		if sets = sets || !a.Naked || a.Name == nil; a.Name != nil {
			names = append(names, a.Name.Value)
		}
	}
	c := in.call(x.state, f, append(args, names...))
	switch {
	case len(names) == 0 && !sets && !slices.Contains(args, "-f") && !slices.Contains(args, "-F"):
		f.out.WriteString(in.Programs.Run(c)) // it lists the environment
	case slices.Contains(args, "-p"):
		for _, name := range names {
			f.out.WriteString(name + "=" + x.Get(name).String() + "\n")
		}
	default:
		in.Programs.Builtin(c)
	}
	return succeeds(x.state)
}

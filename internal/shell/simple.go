package shell

import (
	"strings"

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
		x.assignment(a, len(args) > 0)
	}
	if len(args) == 0 {
		if len(x.outputs) > 0 {
			return either(x.state)
		}
		return succeeds(x.state)
	}
	result := in.invoke(x.state, f, args)
	if len(cmd.Assigns) == 0 {
		return result
	}
	// The assignments were for that command alone.
	return result.changed(func(after *state) {
		for _, a := range cmd.Assigns {
			if a.Name != nil {
				after.restore(before.target(a.Name.Value), before)
			}
		}
	})
}

// invoke runs an alias, a function, a builtin or a program.
func (in *interp) invoke(s *state, f frame, args []string) flow {
	if alias, ok := s.aliases[args[0]]; ok {
		inner := s.clone()
		inner.aliases, inner.args = nil, args
		in.evaluate(inner, f, alias+` "$@"`)
		return either(s)
	}
	body, ok := s.funcs[args[0]]
	if !ok {
		return in.dispatch(s, f, args)
	}
	end := in.withArgs(s, f, args[1:], func(inner *state, f frame) flow {
		inner.locals, f.function = nil, true
		return in.activate(inner, f, args[0], func(inner *state) (result flow) {
			in.nested(s, func() { result = in.stmt(inner, f, body) })
			return result
		})
	})
	return end.changed(func(after *state) {
		for _, name := range after.locals {
			after.restore(name, s)
		}
		after.locals = s.locals
	})
}

// withArgs runs a function's body or a sourced file, which return leaves.
func (in *interp) withArgs(s *state, f frame, args []string, do func(*state, frame) flow) flow {
	inner := s.clone()
	inner.args = append([]string{in.lookup(s, "0").String()}, args...)
	var returned []*state
	f.returns = &returned
	end := do(inner, f)
	return end.plus(either(returned...)).changed(func(after *state) { after.args = s.args })
}

// dispatch runs a builtin or a program.
func (in *interp) dispatch(s *state, f frame, args []string) flow {
	c := in.call(s, f, args)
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

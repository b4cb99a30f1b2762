package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Loops and recursion are followed for as long as they come to something new.
// Past these limits, what still changes is made vague.
const (
	maxRounds  = 12
	maxRepeats = 2           // levels of recursion that are always followed, and vague ones at its end
	maxExtra   = maxWork / 8 // work after which there is none to spare
)

// activation is a function or script that is being followed.
type activation struct {
	name  string
	jobs  int
	state *state
	vague bool
}

func (in *interp) affordsMore() bool { return in.work < maxExtra && in.depth < maxDepth*3/4 }

// outline is the same for states whose values differ only in which unknown they hold.
func (in *interp) outline(s *state) string {
	var b strings.Builder
	write := func(name string, values []string) {
		b.WriteString(name + "\x01")
		for _, value := range values {
			if b.WriteString(in.Holes.Show(value) + "\x00"); in.Holes.Lost(value) {
				b.WriteString(lostKey)
			}
		}
	}
	write("", append([]string{s.dir}, s.args...))
	for _, name := range slices.Sorted(maps.Keys(s.vars)) {
		for _, v := range s.vars[name].options() {
			write(name, v.list)
		}
	}
	in.spend(s, b.Len()>>8)
	return b.String()
}

// widened returns a state in which the numbers that have changed since before are unknown, or with all everything that has.
func (in *interp) widened(before, s *state, all bool) *state {
	next := s.clone()
	for _, name := range differing(before, s) {
		if v := s.vars[name]; all || v.shape == scalar && v.String() != "" && numeric(v.String()) {
			next.put(name, in.vague(before.vars[name], v))
		}
	}
	if all {
		next.args = in.vagueArgs(s.args, before.args)
	}
	return next
}

// activate follows a function or script from a state that holds its arguments.
func (in *interp) activate(s *state, f frame, name string, run func(*state) flow) flow {
	var earlier []*state
	vague := 0
	for _, a := range in.running {
		if a.name != name {
			continue
		}
		if earlier = append(earlier, a.state); f.jobs > a.jobs && len(earlier) == maxRepeats {
			in.Programs.Trouble(in.call(s, f, nil), ForkBomb, name)
			return either(s)
		}
		if a.vague {
			vague++
		}
	}
	this := activation{name: name, jobs: f.jobs, state: s}
	if len(earlier) >= maxRepeats {
		outline := in.outline(s)
		if vague == maxRepeats || slices.ContainsFunc(earlier, func(o *state) bool { return in.outline(o) == outline }) {
			return either(s)
		}
		if this.vague = vague > 0 || len(earlier) >= maxRounds || !in.affordsMore(); this.vague {
			this.state = in.widened(earlier[len(earlier)-1], s, true)
		}
	}
	in.running = append(in.running, this)
	defer func() { in.running = in.running[:len(in.running)-1] }()
	return run(this.state.clone())
}

// laterRounds follows a loop of unknown length past its first round, which led
// from before to after. It returns the further states that the loop may end in.
func (in *interp) laterRounds(before *state, after []*state, f frame, enter func([]*state, frame) []*state, body []*syntax.Stmt) (ends []*state) {
	if len(after) == 0 || f.again && !in.affordsMore() {
		return nil
	}
	// A cd that may fail would lead somewhere new in every round.
	dir := after[0].dir
	if slices.ContainsFunc(after, func(s *state) bool { return s.dir == before.dir }) {
		dir = before.dir
	}
	stdin := *f.stdin
	f.out, f.stdin, f.again = new(strings.Builder), &stdin, true
	seen := map[string]bool{in.outline(before): true}
	for round := 1; len(after) > 0; round++ {
		vague := round >= maxRounds || !in.affordsMore()
		var fresh []*state
		for _, s := range after {
			s = in.widened(before, s, vague)
			s.dir, s.args = dir, before.args
			if outline := in.outline(s); !seen[outline] {
				seen[outline] = true
				fresh = append(fresh, s)
			}
		}
		if enter != nil {
			fresh = enter(fresh, f)
		}
		after = in.iterate(fresh, f, body)
		ends = append(ends, after...)
	}
	return in.merge(ends)
}

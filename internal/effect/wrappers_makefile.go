package effect

import "strings"

// makefile is the plain part of a Makefile: no conditionals, includes or functions.
type makefile struct {
	first     string
	variables map[string]string
	needs     map[string][]string
	recipes   map[string][]string
	expanded  int
}

func readMakefile(text string) *makefile {
	m := &makefile{variables: map[string]string{}, needs: map[string][]string{}, recipes: map[string][]string{}}
	var targets []string
	for line := range strings.Lines(strings.NewReplacer("\\\n", " ", "\\\r\n", " ").Replace(text)) {
		if recipe, ok := strings.CutPrefix(line, "\t"); ok {
			for _, target := range targets[:min(len(targets), 16)] {
				m.recipes[target] = append(m.recipes[target], strings.TrimLeft(strings.TrimSpace(recipe), "@-+"))
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		if name, value, ok := strings.Cut(line, "="); ok {
			m.variables[strings.TrimRight(name, " \t:?+")] = strings.TrimSpace(value)
		} else if names, needs, ok := strings.Cut(line, ":"); ok {
			targets = strings.Fields(names)
			for _, target := range targets[:min(len(targets), 16)] {
				m.needs[target] = append(m.needs[target], strings.Fields(needs)...)
				if m.first == "" && target[0] != '.' {
					m.first = target
				}
			}
		}
	}
	return m
}

// expand replaces the variables in a recipe. What it cannot work out becomes unknown.
func (m *makefile) expand(a *Analysis, text string, depth int) string {
	var out strings.Builder
	for {
		before, after, ok := strings.Cut(text, "$")
		if out.WriteString(before); !ok || after == "" {
			return out.String()
		}
		name, rest := reference(after)
		value, known := m.variables[name]
		switch m.expanded += len(value); {
		case name == "$":
			out.WriteString("$")
		case known && depth < 8 && m.expanded < maxScript:
			out.WriteString(m.expand(a, value, depth+1))
		case name == "HOME":
			out.WriteString("${HOME}")
		case name == "RM":
			out.WriteString("rm -f")
		default:
			out.WriteString(a.Holes.Derived())
		}
		text = rest
	}
}

// reference splits what follows a $ into the name and the rest.
func reference(text string) (name, rest string) {
	depth := 0
	for i, r := range text {
		switch {
		case r == '(' || r == '{':
			depth++
		case i == 0:
			return string(r), text[len(string(r)):]
		case r == ')' || r == '}':
			if depth--; depth == 0 {
				return text[1:i], text[i+1:]
			}
		}
	}
	return text, ""
}

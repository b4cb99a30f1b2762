package effect

import (
	"slices"
	"strings"
)

// args is a command line, split as getopt would.
type args struct {
	flags    []flag
	operands []string
	dashes   int // how many operands came before --, or -1 without one
}

type flag struct{ name, value string } // the name has its dashes

// syntax says how a program reads its options.
type syntax struct {
	valued  string // the options that take a value, separated by spaces: "-o --output"
	ordered bool   // options end at the first operand, as for a wrapper
	whole   bool   // -name is one option, not a bundle of letters
}

func (s syntax) takesValue(name string) bool {
	for known := range strings.FieldsSeq(s.valued) {
		if known == name {
			return true
		}
	}
	return false
}

// parse splits the words that follow a program's name.
func (s syntax) parse(words []string) args {
	a := args{dashes: -1}
	for i := 0; i < len(words); i++ {
		word := words[i]
		next := func() string {
			if i++; i < len(words) {
				return words[i]
			}
			return ""
		}
		switch {
		case word == "--":
			a.dashes, a.operands = len(a.operands), append(a.operands, words[i+1:]...)
			return a
		case len(word) < 2 || word[0] != '-':
			if s.ordered {
				a.operands = words[i:]
				return a
			}
			a.operands = append(a.operands, word)
		case s.whole || word[1] == '-':
			name, value, joined := strings.Cut(word, "=")
			if !joined && s.takesValue(name) {
				value = next()
			}
			a.flags = append(a.flags, flag{name, value})
		default:
			for j, letter := range word[1:] {
				f := flag{name: "-" + string(letter)}
				if !s.takesValue(f.name) {
					a.flags = append(a.flags, f)
					continue
				}
				if f.value = word[min(j+len(f.name), len(word)):]; f.value == "" {
					f.value = next()
				}
				a.flags = append(a.flags, f)
				break
			}
		}
	}
	return a
}

// has reports whether any of the options was given.
func (a args) has(names ...string) bool {
	return slices.ContainsFunc(a.flags, func(f flag) bool { return slices.Contains(names, f.name) })
}

// values returns the values of the options, in order.
func (a args) values(names ...string) []string {
	var values []string
	for _, f := range a.flags {
		if slices.Contains(names, f.name) {
			values = append(values, f.value)
		}
	}
	return values
}

// value returns the last value of the options, or "".
func (a args) value(names ...string) string {
	if values := a.values(names...); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// operand returns the operand at i, or "".
func (a args) operand(i int) string {
	if i >= 0 && i < len(a.operands) {
		return a.operands[i]
	}
	return ""
}

package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// attribute is the letter of a declaration's option that changes what a variable stores, or 0.
type attribute byte

const (
	integer attribute = 'i'
	lower   attribute = 'l'
	upper   attribute = 'u'
	nameref attribute = 'n' // the value is another variable's name
)

// maxReferences is bash's limit on a chain of namerefs.
const maxReferences = 8

// after returns the attribute once options such as "-l+n" have set and cleared theirs.
func (a attribute) after(options string) attribute {
	on := true
	for _, letter := range []byte(options) {
		switch next := attribute(letter); next {
		case '-', '+':
			on = letter == '-'
		case integer, lower, upper, nameref:
			if on {
				a = next
			} else if a == next {
				a = 0
			}
		}
	}
	return a
}

// coerced returns a variable as its attribute has it stored.
func (in *interp) coerced(v variable) variable {
	if v.attribute == 0 || v.attribute == nameref {
		return v
	}
	list := make([]string, len(v.list))
	for i, value := range v.list {
		switch n, err := strconv.Atoi(value); {
		case v.attribute == lower:
			list[i] = strings.ToLower(value)
		case v.attribute == upper:
			list[i] = strings.ToUpper(value)
		case err == nil && strconv.Itoa(n) == value:
			list[i] = value
		default:
			list[i] = in.Holes.Derived(value)
		}
	}
	v.list = list
	return v
}

// target follows namerefs to a variable's name, or to an element's such as a[1]. It may be unknown.
func (s *state) target(name string) string {
	for range maxReferences {
		v := s.vars[name]
		if v.attribute != nameref || v.String() == "" {
			break
		}
		name = v.String()
	}
	return name
}

// element parts a[1] into a and 1.
func element(target string) (name, key string, ok bool) {
	name, key, ok = strings.Cut(strings.TrimSuffix(target, "]"), "[")
	return name, strings.Trim(key, `"'`), ok
}

// referent is the value that a nameref leads to.
func (in *interp) referent(s *state, ref string) variable {
	target := s.target(ref)
	name, key, isElement := element(target)
	switch {
	case !syntax.ValidName(name):
		return text(in.Holes.Derived(target))
	case s.vars[name].attribute == nameref: // it names itself, or nothing yet
		return text(in.Holes.lost())
	}
	v := in.lookup(s, name)
	if !isElement || key == "@" || key == "*" {
		return v
	}
	if value, ok := v.at(key); ok {
		return text(value)
	}
	return text(in.Holes.lost(v.list...))
}

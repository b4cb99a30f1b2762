package shell

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

const (
	maxListed  = 20_000 // folder entries that globs may look at; later globs stay as written
	maxPattern = 4096   // bytes; what a longer pattern matches is not worked out
)

// patternOf joins pieces, with a backslash before what was quoted and could mean something.
func patternOf(pieces []piece) string {
	var b strings.Builder
	for _, p := range pieces {
		for i := range len(p.text) {
			if p.kind == quoted && strings.IndexByte(`\*?[]()|!^-`, p.text[i]) >= 0 {
				b.WriteByte('\\')
			}
			b.WriteByte(p.text[i])
		}
	}
	return b.String()
}

func isPattern(p piece) bool { return p.kind != quoted && strings.ContainsAny(p.text, "*?[(") }

// compile returns a pattern as a regular expression between before and after, or nil.
func (x *expander) compile(before, glob, after string, mode pattern.Mode) *regexp.Regexp {
	if len(glob) > maxPattern || !x.in.spend(x.state, 2+len(glob)>>2) {
		return nil
	}
	expr, err := pattern.Regexp(glob, mode)
	if err != nil {
		return nil
	}
	re, _ := regexp.Compile("(?s)" + before + "(" + expr + ")" + after)
	return re
}

// nameTest returns what tells the names that one part of a path matches, or nil.
func (x *expander) nameTest(part string) func(name string) bool {
	mode := pattern.ExtendedOperators
	if x.state.nocaseglob && !strings.Contains(part, "[:") { // a class keeps its case
		mode |= pattern.NoGlobCase
	}
	hidden := x.state.dotglob || part[0] == '.'
	others := strings.HasPrefix(part, "!(") && strings.HasSuffix(part, ")")
	if others {
		part = "@" + part[1:]
	}
	re := x.compile("^", part, "$", mode)
	if re == nil {
		return nil
	}
	return func(name string) bool { return (hidden || name[0] != '.') && re.MatchString(name) != others }
}

// glob returns the paths that a field matches on the disk, or nil if it stays as written.
func (x *expander) glob(field []piece) []string {
	if x.in.ReadDir == nil || x.state.remote != "" || x.state.noglob || !slices.ContainsFunc(field, isPattern) {
		return nil
	}
	glob := patternOf(field)
	if len(glob) > maxPattern || !Known(glob) {
		return nil
	}
	found, searched := []string{""}, false
	for rest, more := glob, true; more && len(found) > 0; {
		var part string
		part, rest, more = strings.Cut(rest, "/")
		switch {
		case part == "**" && x.state.globstar:
			found, searched = x.below(found, more), true
		case pattern.HasMeta(part, 0) || strings.Contains(part, "("):
			found, searched = x.within(found, x.nameTest(part), more), true
		default:
			name := joined(x.unquoted(nil, part, inWord, false, false))
			if more {
				name += "/"
			}
			for i := range found {
				found[i] += name
			}
			if searched && part != "" {
				found = slices.DeleteFunc(found, func(name string) bool {
					_, err := x.list(name)
					return errors.Is(err, fs.ErrNotExist) || more && err != nil && !errors.Is(err, fs.ErrPermission)
				})
			}
		}
	}
	if !searched || x.in.listed > maxListed {
		return nil
	}
	slices.Sort(found)
	return slices.DeleteFunc(found, func(name string) bool { return name == "" })
}

// within returns the entries of folders that match; with onlyFolders those that are one, each with a slash.
func (x *expander) within(folders []string, matches func(string) bool, onlyFolders bool) (found []string) {
	for _, folder := range folders {
		entries, _ := x.list(folder) // a shell passes over what it cannot list
		for _, entry := range entries {
			switch name := folder + Plain(entry.Name()); {
			case matches == nil || !matches(entry.Name()):
			case !onlyFolders:
				found = append(found, name)
			case entry.IsDir():
				found = append(found, name+"/")
			case entry.Type()&fs.ModeSymlink != 0:
				if _, err := x.list(name); err == nil {
					found = append(found, name+"/")
				}
			}
		}
	}
	return found
}

// below is **: the folders and all below them, without following links.
func (x *expander) below(folders []string, onlyFolders bool) (found []string) {
	for first := len(folders); len(folders) > 0; folders, first = folders[1:], first-1 {
		entries, err := x.list(folders[0])
		if err == nil && (onlyFolders || first > 0) {
			found = append(found, folders[0])
		}
		for _, entry := range entries {
			if entry.Name()[0] == '.' && !x.state.dotglob {
				continue
			}
			name := folders[0] + Plain(entry.Name())
			if entry.IsDir() {
				folders = append(folders, name+"/")
			}
			if !onlyFolders {
				found = append(found, name)
			}
		}
	}
	return found
}

func (x *expander) list(dir string) ([]fs.DirEntry, error) {
	if x.in.listed > maxListed {
		return nil, errors.ErrUnsupported
	}
	if dir == "" {
		dir = "."
	}
	entries, err := x.in.ReadDir(x.in.absolute(x.state, dir))
	x.in.listed += len(entries) + 1
	return entries, err
}

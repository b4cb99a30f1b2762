package effect

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"toerail/internal/hostpath"
	"toerail/internal/safefile"
	"toerail/internal/secret"
	"toerail/internal/shell"
)

// SearchShowsSecret reports whether a search of a file for an extended regular expression prints a secret.
func SearchShowsSecret(file, pattern string) bool {
	return searchShowsSecret(file, func() *regexp.Regexp { return dataRegexp("(?i)"+pattern, false) })
}

func searchShowsSecret(file string, pattern func() *regexp.Regexp) bool {
	text, _ := safefile.Read(hostpath.Native(file), maxScript)
	lines := secret.Lines(string(text))
	if len(lines) == 0 {
		return false
	}
	re := pattern()
	return re != nil && slices.ContainsFunc(lines, re.MatchString)
}

// dataSearch is one call of grep or its kin.
type dataSearch struct {
	args
	patterns []string
	classic  bool // grep: not recursive unless asked, and blind to nothing
	basic    bool
}

func (s dataSearch) regexp() *regexp.Regexp {
	patterns := slices.Clone(s.patterns)
	fixed := s.has("-F", "--fixed-strings")
	for i := 0; fixed && i < len(patterns); i++ {
		patterns[i] = regexp.QuoteMeta(patterns[i])
	}
	basic, or := s.basic && !fixed, "|"
	if basic {
		or = `\|`
	}
	re := dataRegexp(strings.Join(patterns, or), basic)
	if re != nil && s.has("-i", "--ignore-case", "-S") {
		return dataRegexp("(?i)"+re.String(), false)
	}
	return re
}

// wide reports whether lines that do not match are shown.
func (s dataSearch) wide() bool {
	return s.has("-v", "--invert-match", "-A", "-B", "-C", "--context", "--after-context", "--before-context", "-f", "-z")
}

func dataGrep(a *Analysis, c *shell.Call) string {
	s := dataSearch{classic: strings.HasSuffix(c.Name(), "grep")}
	valued := "-e -f -m -A -B -C -d --regexp --file --max-count --context --after-context --before-context --include --exclude --exclude-dir"
	if !s.classic {
		valued += " -g --glob --iglob -t --type -T --type-not -r --replace -j -M --max-depth --max-columns --color --sort"
	}
	s.args = syntax{valued: valued}.parse(c.Args[1:])
	s.basic = s.classic && c.Name() != "egrep" && !s.has("-E", "-P", "--extended-regexp", "--perl-regexp")
	files := s.operands
	if s.patterns = s.values("-e", "--regexp"); s.patterns == nil && !s.has("-f", "--file", "--files") && len(files) > 0 {
		s.patterns, files = files[:1], files[1:]
	}
	recursive := s.has("-r", "-R", "--recursive", "--dereference-recursive") || s.value("-d", "--directories") == "recurse" || !s.classic && (len(files) > 0 || c.Stdin == "")
	if recursive && len(files) == 0 {
		files = []string{"."}
	}
	s.looks(a, c, files, recursive)
	if s.quiet() {
		return a.Holes.Derived()
	}
	var read strings.Builder
	for _, file := range files {
		if root := c.Path(file); recursive && !secretFile(root) && (a.Folder(root) || path.Ext(strings.TrimLeft(path.Base(root), ".")) == "" && !dataExists(a, root)) {
			read.WriteString(a.readAll(c, s.selection(a, root)))
		} else {
			read.WriteString(a.dataInput(c, []string{file}))
		}
	}
	data := read.String()
	if len(files) == 0 {
		data = c.Stdin
	}
	if h, ok := a.Holes.Only(data); ok && h.Kind == shell.Paths && !s.has("-A", "-B", "-C", "-f", "-o") {
		if re := s.regexp(); re != nil {
			return a.filterPaths(h, re.MatchString, s.has("-v", "--invert-match"))
		}
	}
	if lines, ok := a.statusLines(data, func(line string) bool {
		re := s.regexp()
		return re != nil && re.MatchString(line) != s.has("-v", "--invert-match")
	}, false); ok {
		return lines
	}
	if a.dataAssignments(data) && !s.showsValues(a, c, data) {
		return a.Holes.Derived()
	}
	return a.dataLines(data, true)
}

func dataExists(a *Analysis, file string) bool {
	if a.Offline {
		return false
	}
	_, err := os.Stat(hostpath.Native(file))
	return err == nil
}

// selection returns the files below root of which the search shows something.
func (s dataSearch) selection(a *Analysis, root string) *shell.Selection {
	include, exclude := s.globs()
	// A file of secrets is hidden and, in a project, ignored too.
	all := s.classic || len(s.values("-u")) > 1 || s.has("--hidden", "-.") && s.has("-u", "--no-ignore", "--no-ignore-vcs")
	return &shell.Selection{
		Root: root,
		Skip: func(rel string) bool {
			return anyFileGlob(s.values("--exclude-dir"), rel) || anyFileGlob(exclude, rel) || !all && strings.HasPrefix(path.Base(rel), ".")
		},
		Match: func(rel string, dir bool) bool {
			switch {
			case dir, anyFileGlob(exclude, rel), !s.classic && s.has("-t", "--type"):
				return false
			case len(include) > 0:
				return anyFileGlob(include, rel)
			case !all && strings.HasPrefix(path.Base(rel), "."):
				return false
			}
			return !a.Offline && (s.has("-v", "--invert-match") || searchShowsSecret(path.Join(root, rel), s.regexp))
		},
	}
}

// showsValues reports whether a search of NAME=value lines may show a secret value.
func (s dataSearch) showsValues(a *Analysis, c *shell.Call, data string) bool {
	re := s.regexp()
	if re == nil || s.wide() {
		return true
	}
	text := strings.Join(s.patterns, "|")
	if s.has("-o", "--only-matching") {
		name, _, _ := strings.Cut(strings.TrimPrefix(text, "^"), "=")
		return slices.ContainsFunc(re.FindAllString(probeLine, -1), showsProbe) || slices.ContainsFunc(re.FindAllString(name+"="+probeValue, -1), showsProbe) ||
			!re.MatchString(probeLine) && !re.MatchString(name+"=")
	}
	if re.MatchString(probeLine) || secret.Mentioned(text) {
		return true
	}
	for h := range a.Holes.Sources(data) {
		switch {
		case h.Name == Environment:
			if slices.ContainsFunc(secret.Lines(strings.Join(a.Env, "\n")), re.MatchString) {
				return true
			}
		case h.Kind == shell.File && h.Select == nil:
			if lines, read := a.secretLines(c, h.Name); slices.ContainsFunc(lines, re.MatchString) || !read && !a.onDisk(c) && !strings.Contains(text, "=") {
				return true
			}
		case h.Kind == shell.File:
			return true
		}
	}
	return false
}

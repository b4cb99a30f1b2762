package effect

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"toerail/internal/safefile"
	"toerail/internal/secret"
	"toerail/internal/shell"
)

// Environment is the Name of the Secret hole for a listing of all variables.
const Environment = "the whole environment"

// RewritesSecret is the Detail of an Edit that changes or drops a secret's line.
const RewritesSecret = "rewrites a secret in place"

// A filter shows only names if this line's value does not come through it.
const (
	probeValue = "zq7Zq-8_zq/zq9"
	probeLine  = "SOME_API_KEY=" + probeValue
)

func showsProbe(text string) bool { return strings.Contains(strings.ToLower(text), "zq") }

// printEnvironment returns the output of a bare env, set or export -p.
func printEnvironment(a *Analysis, c *shell.Call) string {
	return a.Holes.New(shell.Hole{Kind: shell.Secret, Name: Environment, Remote: c.Remote})
}

func dataPrintenv(a *Analysis, c *shell.Call) string {
	names := syntax{}.parse(c.Args[1:]).operands
	if len(names) == 0 {
		return printEnvironment(a, c)
	}
	var out strings.Builder
	for _, name := range names {
		value := c.Env(name)
		if value == "" {
			value = a.Holes.New(shell.Hole{Kind: shell.Unset, Name: name})
		}
		out.WriteString(value + "\n")
	}
	return out.String()
}

// dataAssignments reports whether data is made of NAME=value lines that may hold secrets, and of no other secret.
func (a *Analysis) dataAssignments(data string) (found bool) {
	for h := range a.Holes.Sources(data) {
		base := path.Base(h.Name)
		switch {
		case h.Name == Environment, h.Kind == shell.File && (strings.Contains(base, "env") || base == "credentials" || base == ".npmrc" || base == ".dev.vars"):
			found = true
		case h.Kind == shell.File && !secretFile(h.Name), h.Kind == shell.Unknown:
		default:
			return false
		}
	}
	return found
}

// dataRegexp compiles a user's pattern, or returns nil. In a basic one, a backslash makes an operator.
func dataRegexp(pattern string, basic bool) *regexp.Regexp {
	if basic {
		var pairs []string
		for _, op := range "|(){}+?" {
			pairs = append(pairs, `\`+string(op), string(op), string(op), `\`+string(op))
		}
		pattern = strings.NewReplacer(append(pairs, `\\`, `\\`)...).Replace(pattern)
	}
	re, _ := regexp.Compile(pattern)
	return re
}

// secretLines returns the lines of a file that hold a secret, and whether it could be read.
func (a *Analysis) secretLines(c *shell.Call, file string) ([]string, bool) {
	if a.Offline || c.Remote != "" {
		return nil, false
	}
	text, err := safefile.Read(file, maxScript)
	return secret.Lines(string(text)), err == nil
}

// SearchShowsSecret reports whether a search of a file for an extended regular expression prints a secret.
func SearchShowsSecret(file, pattern string) bool {
	return searchShowsSecret(file, func() *regexp.Regexp { return dataRegexp("(?i)"+pattern, false) })
}

func searchShowsSecret(file string, pattern func() *regexp.Regexp) bool {
	text, _ := safefile.Read(file, maxScript)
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
	basic := s.basic && !fixed
	re := dataRegexp(strings.Join(patterns, map[bool]string{true: `\|`, false: "|"}[basic]), basic)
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
	if s.has("-q", "--quiet", "--silent", "-c", "--count", "-l", "--files-with-matches", "--files-without-match", "--files") || s.classic && s.has("-L") {
		return a.Holes.Derived()
	}
	recursive := s.has("-r", "-R", "--recursive") || !s.classic && (len(files) > 0 || c.Stdin == "")
	if recursive && len(files) == 0 {
		files = []string{"."}
	}
	var data string
	for _, file := range files {
		if root := c.Path(file); recursive && !secretFile(root) && (a.Folder(root) || path.Ext(strings.TrimLeft(path.Base(root), ".")) == "" && !dataExists(a, root)) {
			data += a.readAll(c, s.selection(a, root))
		} else {
			data += a.dataInput(c, []string{file})
		}
	}
	if len(files) == 0 {
		data = c.Stdin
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
	_, err := os.Stat(file)
	return err == nil
}

// selection returns the files below root of which the search shows something.
func (s dataSearch) selection(a *Analysis, root string) *shell.Selection {
	include, exclude := s.values("--include"), s.values("--exclude")
	for _, glob := range s.values("-g", "--glob", "--iglob") {
		if rest, not := strings.CutPrefix(glob, "!"); not {
			exclude = append(exclude, rest)
		} else {
			include = append(include, glob)
		}
	}
	matches := func(globs []string, rel string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool {
			ok, _ := doublestar.Match(strings.TrimPrefix(glob, "**/"), path.Base(rel))
			return ok
		})
	}
	// A file of secrets is hidden and, in a project, ignored too.
	all := s.classic || len(s.values("-u")) > 1 || s.has("--hidden", "-.") && s.has("-u", "--no-ignore", "--no-ignore-vcs")
	return &shell.Selection{
		Root: root,
		Skip: func(rel string) bool {
			return matches(s.values("--exclude-dir"), rel) || matches(exclude, rel) || !all && strings.HasPrefix(path.Base(rel), ".")
		},
		Match: func(rel string, dir bool) bool {
			switch {
			case dir, matches(exclude, rel), !s.classic && s.has("-t", "--type"):
				return false
			case len(include) > 0:
				return matches(include, rel)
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
		name := strings.Trim(dataLeadingName(text), "^")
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
			if lines, read := a.secretLines(c, h.Name); slices.ContainsFunc(lines, re.MatchString) || !read && secretFile(h.Name) && !strings.Contains(text, "=") {
				return true
			}
		case h.Kind == shell.File:
			return true
		}
	}
	return false
}

func dataLeadingName(pattern string) string {
	name, _, _ := strings.Cut(pattern, "=")
	return name
}

func dataSed(a *Analysis, c *shell.Call) string {
	var words []string
	inPlace := false
	for i, word := range c.Args[1:] {
		switch {
		case strings.HasPrefix(word, "-i") && word != "-in" && word != "-iE", strings.HasPrefix(word, "--in-place"):
			inPlace = true
		case c.Args[i] == "-i" && (word == "" || word == ".bak"): // BSD's suffix
		default:
			words = append(words, word)
		}
	}
	opts := syntax{valued: "-e -f -l --expression --file"}.parse(words)
	scripts, files := opts.values("-e", "--expression"), opts.operands
	if scripts == nil && !opts.has("-f", "--file") && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	script, basic := strings.Join(scripts, "\n"), !opts.has("-E", "-r", "--regexp-extended")
	if inPlace || opts.has("-i") {
		for _, file := range files {
			a.dataEdit(c, file, script, func(line string) bool {
				after, ok := sedLine(script, line, basic)
				return !ok || after != line || opts.has("-n")
			})
		}
		return ""
	}
	data := a.dataInput(c, files)
	if a.dataAssignments(data) {
		if after, ok := sedLine(script, probeLine, basic); ok && after != "" && !showsProbe(after) {
			return a.Holes.Derived()
		}
	}
	return a.Holes.Derived(data, script)
}

// dataEdit notes that a script edits a file in place. changes tells whether it alters a line.
func (a *Analysis) dataEdit(c *shell.Call, file, script string, changes func(line string) bool) {
	e := Effect{Kind: Edit, Call: c, Path: c.Path(file), Data: script}
	if h, ok := a.Holes.Only(file); ok && h.Kind == shell.Paths {
		e.Path, e.Select = "", h.Select
	} else if secretFile(e.Path) || strings.HasPrefix(e.Path, a.Home+"/.") {
		lines, _ := a.secretLines(c, e.Path)
		if secret.Mentioned(script) || slices.ContainsFunc(lines, changes) {
			e.Detail = RewritesSecret
		}
	}
	a.add(e)
}

// sedLine applies a script of substitutions and deletions to one line. It reports false for any other script.
func sedLine(script, line string, basic bool) (string, bool) {
	for {
		if script = strings.TrimLeft(script, "; \n\t"); script == "" {
			return line, true
		}
		switch {
		case script[0] == 's' && len(script) > 3:
			parts := strings.SplitN(script[2:], script[1:2], 3)
			re := dataRegexp(parts[0], basic)
			if len(parts) < 3 || re == nil {
				return "", false
			}
			with := strings.NewReplacer("$", "$$", "&", "${0}", `\1`, "${1}", `\2`, "${2}", `\3`, "${3}").Replace(parts[1])
			line, script = re.ReplaceAllString(line, with), strings.TrimLeft(parts[2], "gpI")
		case script[0] == '/':
			pattern, rest, _ := strings.Cut(script[1:], "/")
			re := dataRegexp(pattern, basic)
			if re == nil || !strings.HasPrefix(rest, "d") {
				return "", false
			}
			if script = rest[1:]; re.MatchString(line) {
				return "", true
			}
		default:
			return "", false
		}
	}
}

func dataAwk(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-F -v -f -i --field-separator --assign --file --include"}.parse(c.Args[1:])
	script, files := "", opts.operands
	if !opts.has("-f", "--file") && len(files) > 0 {
		script, files = files[0], files[1:]
	}
	files = slices.DeleteFunc(slices.Clone(files), func(word string) bool { return strings.Contains(word, "=") })
	if opts.value("-i", "--include") == "inplace" {
		for _, file := range files {
			a.dataEdit(c, file, script, func(string) bool { return true })
		}
		return ""
	}
	data := a.dataInput(c, files)
	_, action, _ := strings.Cut(script, "{")
	shown := strings.NewReplacer("length($2)", "", "length($0)", "", `$2==""`, "", `$2 == ""`, "", "($2?", "", "($2 ?", "").Replace(action)
	switch {
	case opts.value("-F", "--field-separator") == "=" && strings.Contains(shown, "$1") && strings.Count(shown, "$") == strings.Count(shown, "$1") && a.dataAssignments(data):
		return a.Holes.Derived()
	case strings.HasPrefix(strings.TrimSpace(script), "END") && !strings.Contains(shown, "$"):
		return a.Holes.Derived()
	}
	return a.Holes.Derived(data)
}

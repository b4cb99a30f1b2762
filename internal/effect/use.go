package effect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"toerail/internal/hostpath"
	"toerail/internal/safefile"
	"toerail/internal/shell"
)

// Uses are what a call comes into contact with beyond its Effects. Nothing is
// lost by them, so only a rule that names the file, command or host cares.
type Uses struct {
	Looks  []Look
	Handed []*shell.Call // programs that may open any path among their arguments
	Plain  []*shell.Call // git commands, without global options and aliases
	URLs   []string
}

// Look is a file that is opened, or a search through files.
type Look struct {
	Call   *shell.Call
	Path   string
	Select *shell.Selection // in place of Path: every file that is opened, whatever it holds

	Links bool                   // the search follows links
	Shows func(file string) bool // whether some of a file's text comes out; nil if it does
}

// Unignored is a Selection's Git for the files that git does not ignore.
const Unignored = "unignored"

func (a *Analysis) look(c *shell.Call, name string) {
	a.Uses.Looks = append(a.Uses.Looks, Look{Call: c, Path: name})
}

// hand notes a program of which the catalogue may not know every file that it opens.
func (a *Analysis) hand(c *shell.Call) {
	switch name := c.Name(); name {
	case "git", "sed", "gsed", "awk", "gawk", "mawk", "nawk", "jq", "yq", "gojq", "jaq", "tr", "tee", "test", "[", "eza", "exa", "lsd", "lsof":
	default:
		if fileProgram(name) == nil {
			a.Uses.Handed = append(a.Uses.Handed, c)
		}
	}
}

// handLiterals notes each string that inline code passes first to a function
// whose name suggests that it opens a file: a library's are not followed.
func (a *Analysis) handLiterals(c *shell.Call, code string, lang language) {
	tokens := inlineTokens(code, lang)
	for i := 2; i < len(tokens); i++ {
		if tokens[i].kind != tokenString || tokens[i-1].text != "(" {
			continue
		}
		function := strings.ToLower(tokens[i-2].text)
		if slices.ContainsFunc([]string{"load", "read", "parse", "dotenv", "connect", "require", "fileio"}, func(part string) bool { return strings.Contains(function, part) }) {
			given := *c
			given.Args = []string{c.Args[0], tokens[i].text}
			a.Uses.Handed = append(a.Uses.Handed, &given)
		}
	}
}

// matchesLine reports whether a search finds something in a file, or may.
func matchesLine(file string, re *regexp.Regexp) bool {
	text, err := safefile.Read(hostpath.Native(file), maxScript)
	if re == nil || err != nil {
		return true
	}
	for line := range strings.Lines(string(text)) {
		if re.MatchString(strings.TrimRight(line, "\r\n")) {
			return true
		}
	}
	return false
}

// WithoutProse returns a call's arguments, with "" in the place of each that is
// only text: a message, a title, what is echoed or what is searched for.
func WithoutProse(c *shell.Call) []string {
	words := slices.Clone(c.Args)
	switch name := c.Name(); name {
	case "echo", "printf", ":", "say", "logger", "notify-send":
		clear(words[1:])
		return words
	case "git", "gh", "glab", "hg", "jj", "svn":
	default:
		if isGrep(name) {
			clear(words[1:]) // the files that it opens are Looks
			return words
		}
	}
	for i := 1; i < len(words); i++ {
		option, _, joined := strings.Cut(words[i], "=")
		switch {
		case !ProseOption(c.Name(), option):
		case joined:
			words[i] = option + "="
		case i+1 < len(words):
			i++
			words[i] = ""
		}
	}
	return words
}

// ProseOption reports whether a program's option takes a text for people.
func ProseOption(program, option string) bool {
	switch option {
	case "--message", "--title", "--body", "--notes", "--description", "--comment", "--grep", "--search":
		return true
	case "-m", "-am", "-qm", "-sm", "-qam":
		return program == "git" || program == "hg" || program == "jj" || program == "svn"
	case "-t", "-b":
		return program == "gh" || program == "glab"
	}
	return false
}

func isGrep(name string) bool {
	return slices.Contains([]string{"grep", "egrep", "fgrep", "ggrep", "zgrep", "rg", "ag", "ack"}, name)
}

// Interprets reports whether a program runs a script, whose options are not its own.
func Interprets(name string) bool {
	return inlineProgram(name) != nil || wrapperProgram(name) != nil
}

// looks notes the files that a git command shows, in any version.
func (g *gitCall) looks(words []string) {
	plain := *g.c
	plain.Args = append([]string{"git", g.name}, words...)
	g.a.Uses.Plain = append(g.a.Uses.Plain, &plain)
	if !slices.Contains([]string{"show", "cat-file", "diff", "log", "whatchanged", "blame", "annotate", "grep", "archive", "hash-object"}, g.name) {
		return
	}
	o := syntax{valued: "-e -f -A -B -C -m -S -G -L -n -o --grep --author --output"}.parse(words)
	if g.name == "grep" {
		g.searches(syntax{valued: "-e -f -A -B -C -m --max-depth --threads"}.parse(words))
		return
	}
	if o.has("--stat", "--name-only", "--name-status", "--numstat", "--shortstat", "--quiet") && !o.has("-p", "--patch") ||
		g.name == "log" && !o.has("-p", "-u", "--patch", "-L") || g.name == "cat-file" && (o.has("-t", "-s") || slices.Contains(words, "-e")) {
		return
	}
	for _, operand := range append(o.operands, o.values("-L")...) {
		name, exclude := g.pathspec(operand)
		if at := strings.LastIndexByte(operand, ':'); at >= 0 && !exclude && !strings.HasPrefix(operand, ":(") {
			if name = operand[at+1:]; strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") || o.has("-L") {
				name = g.c.Path(name)
			} else {
				name = path.Join(g.top(), name)
			}
		}
		if !exclude {
			g.a.look(g.c, name)
		}
	}
}

func (g *gitCall) searches(o args) {
	s := dataSearch{args: o, patterns: o.values("-e"), basic: !o.has("-E", "-P")}
	specs := o.operands
	if !o.has("-e", "-f") && len(specs) > 0 {
		s.patterns, specs = specs[:1], specs[1:]
	}
	var names, excluded []string
	for i, spec := range specs {
		switch name, exclude := g.pathspec(spec); {
		case exclude:
			excluded = append(excluded, name)
		case i+len(o.operands)-len(specs) >= o.dashes && (o.dashes >= 0 || strings.ContainsAny(spec, "*?[") || dataExists(g.a, name)): // else a revision
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		names = []string{g.c.Dir}
	}
	for _, name := range names {
		files := shell.Selection{Root: name}
		if some := g.selection(name, excluded); some != nil {
			files = *some
		}
		if !o.has("--no-index", "--no-exclude-standard") {
			files.Git = Unignored
		}
		g.a.Uses.Looks = append(g.a.Uses.Looks, Look{Call: g.c, Select: &files, Shows: s.shows})
	}
}

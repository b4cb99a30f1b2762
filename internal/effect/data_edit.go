package effect

import (
	"slices"
	"strings"

	"toerail/internal/secret"
	"toerail/internal/shell"
)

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
	if names, ok := a.statusNames(data, script); ok {
		return names
	}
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
			if len(parts) < 3 || re == nil || len(line)*(len(line)+len(script)) > maxScript {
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
	if names, ok := a.statusNames(data, script); ok {
		return names
	}
	if strings.Contains(script, "system") { // awk's strings and calls read like Perl's
		data += c.Exec("perl", "-e", script)
	}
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

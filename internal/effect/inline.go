package effect

import (
	"path"
	"slices"
	"strings"

	"toerail/internal/shell"
)

func inlineProgram(name string) program {
	switch strings.TrimRight(name, "0123456789.") {
	case "python", "pypy", "py", "ipython":
		return pythonProgram
	case "node", "nodejs", "tsx", "ts-node", "zx":
		return nodeProgram
	case "bun", "deno":
		return runtimeProgram
	case "ruby", "jruby":
		return func(a *Analysis, c *shell.Call) string { return a.lineProgram(c, ruby, "-e -r -I -C -E -F") }
	case "perl":
		return func(a *Analysis, c *shell.Call) string { return a.lineProgram(c, perl, "-e -E -M -m -I -F") }
	case "php":
		return phpProgram
	}
	return nil
}

func pythonProgram(a *Analysis, c *shell.Call) string {
	words := c.Args[1:]
	// What follows the program or module is its own.
	end := slices.IndexFunc(words, func(w string) bool {
		return len(w) > 1 && w[0] == '-' && w[1] != '-' && (w[len(w)-1] == 'c' || w[len(w)-1] == 'm')
	})
	if end < 0 {
		end = len(words)
	}
	end = min(end+2, len(words))
	line := syntax{valued: "-c -m -W -X", ordered: true}.parse(words[:end])
	operands := slices.Concat(line.operands, words[end:])
	switch {
	case line.has("-V", "--version", "-h", "--help"):
		return a.Holes.Derived()
	case line.value("-m") == "json.tool":
		if len(operands) > 0 && !strings.HasPrefix(operands[0], "-") {
			return a.Holes.Derived(a.Read(c, c.Path(operands[0])))
		}
		return a.Holes.Derived(c.Stdin)
	case line.has("-m"):
		return c.Exec(append([]string{line.value("-m")}, operands...)...)
	}
	return a.interpret(c, python, line.values("-c"), operands)
}

func nodeProgram(a *Analysis, c *shell.Call) string {
	words := slices.Clone(c.Args[1:])
	if i := slices.IndexFunc(words, func(w string) bool { return w == "-pe" }); i >= 0 {
		words[i] = "-p"
	}
	line := syntax{valued: "-e --eval -p --print -r --require --import --loader --input-type --env-file", ordered: true}.parse(words)
	if line.has("-c", "--check", "-v", "--version", "--help", "--test") {
		return a.Holes.Derived()
	}
	code := line.values("-e", "--eval")
	for _, text := range line.values("-p", "--print") {
		code = append(code, "console.log("+text+"\n)")
	}
	return a.interpret(c, javaScript, code, line.operands)
}

// runtimeProgram is Bun or Deno, which are package managers too.
func runtimeProgram(a *Analysis, c *shell.Call) string {
	line := syntax{valued: "-e --eval --print --config --cwd"}.parse(c.Args[1:])
	switch verb := line.operand(0); {
	case line.has("-e", "--eval", "--print", "-p") && verb != "eval":
		return nodeProgram(a, c)
	case verb == "eval":
		return a.interpret(c, javaScript, []string{line.operand(1)}, nil)
	case verb == "run":
		return a.interpret(c, javaScript, nil, line.operands[1:])
	case verb == "" || verb == "-" || path.Ext(verb) != "":
		return a.interpret(c, javaScript, nil, line.operands)
	}
	return a.useService(c, publishRows("npm"))
}

func phpProgram(a *Analysis, c *shell.Call) string {
	line := syntax{valued: "-r -d -c -f -S -t", ordered: true}.parse(c.Args[1:])
	if line.has("-l", "-v", "-S", "-m", "-i") {
		return a.Holes.Derived()
	}
	return a.interpret(c, php, line.values("-r"), append(line.values("-f"), line.operands...))
}

// lineProgram is Ruby or Perl, which can also filter and edit files as sed does.
func (a *Analysis) lineProgram(c *shell.Call, lang language, valued string) string {
	words := slices.Clone(c.Args[1:])
	for i, word := range words { // in -pi.bak, the rest is a suffix
		if letters, _, ok := strings.Cut(word, "i."); ok && len(letters) < 5 && strings.HasPrefix(letters, "-") {
			words[i] = letters + "i"
		}
	}
	line := syntax{valued: valued, ordered: true}.parse(words)
	code := line.values("-e", "-E")
	if line.has("-c", "-v", "--version") {
		return a.Holes.Derived()
	}
	if !line.has("-n", "-p") || len(code) == 0 {
		return a.interpret(c, lang, code, line.operands)
	}
	inputs := []string{c.Stdin}
	for _, name := range line.operands {
		if !line.has("-i") {
			inputs = append(inputs, a.Read(c, c.Path(name)))
			continue
		}
		script := strings.Join(code, "\n")
		a.dataEdit(c, name, script, func(line string) bool {
			after, ok := sedLine(script, line, false)
			return !ok || after != line
		})
	}
	var output string
	for _, name := range append(line.operands, strings.TrimSpace(c.Stdin)) {
		if name != "" && (output == "" || len(line.operands) < 50) {
			output += a.follow(c, lang, strings.Join(code, "\n"), nil, map[string]inlineValue{"$_": {text: name}})
		}
	}
	return a.Holes.Derived(append(inputs, output)...)
}

// interpret follows the code from the command line, or else the script or standard input.
func (a *Analysis) interpret(c *shell.Call, lang language, code, operands []string) string {
	text, script := strings.Join(code, "\n"), "-"
	if len(code) == 0 {
		if len(operands) > 0 {
			script, operands = operands[0], operands[1:]
		}
		switch name := path.Base(script); name {
		case "-":
			text = c.Stdin
		case "manage.py", "setup.py", "artisan", "console", "rails", "rake", "ace":
			framework := *c
			framework.Args = append([]string{name}, operands...)
			return serviceProgram(name)(a, &framework)
		default:
			script = c.Path(script)
			text = a.Source(c, script)
		}
	}
	if !c.Spend(len(text) >> 5) {
		return ""
	}
	// A value that the shell puts into a quoted string is data.
	if !shell.Known(text) {
		for _, t := range inlineTokens(text, lang) {
			if t.kind != tokenString {
				a.Code(c, t.text)
			}
		}
	}
	if script == "-" {
		a.handLiterals(c, text, lang)
	}
	names := map[string]inlineValue{}
	if script != "-" {
		names["__file__"], names["__FILE__"], names["__filename"] = inlineValue{text: script}, inlineValue{text: script}, inlineValue{text: script}
		dir := inlineValue{text: path.Dir(script)}
		names["__dirname"], names["__dir__"], names["__DIR__"] = dir, dir, dir
	}
	switch {
	case lang == python || lang == php || lang == javaScript && len(code) > 0:
		operands = append([]string{script}, operands...)
	case lang == javaScript:
		operands = append([]string{"node", script}, operands...)
	}
	return a.follow(c, lang, text, operands, names)
}

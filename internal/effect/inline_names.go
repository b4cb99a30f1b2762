package effect

import (
	"strings"

	"toerail/internal/shell"
)

// name reads a variable, a module's name, or a statement that starts with a keyword.
func (r *inlineRun) name() inlineValue {
	switch word := r.skip(); word {
	case "import", "from":
		if r.peek(0) == "(" {
			return inlineValue{ref: "require"}
		}
		r.imports(word)
	case "const", "let", "var", "my", "our":
		return r.declaration()
	case "await", "new", "return", "with", "async", "throw", "else":
		return r.expression()
	case "if", "elif", "unless", "not", "assert", "typeof", "defined":
		if r.lang == python || r.peek(0) != "(" {
			r.expression()
		} else {
			r.primary()
		}
	case "def", "function", "sub", "lambda":
		r.parameters()
	case "for", "foreach":
		r.loop()
	case "while", "loop":
		first := r.peek(0)
		if first == "(" {
			first = r.peek(1)
		}
		r.endless = r.endless || word == "loop" || serviceGlob("1|true|True|fork|os", first)
	case "break", "last", "exit":
		r.endless = false
	default:
		if v, ok := r.names[word]; ok {
			return v
		}
		if !shell.Known(word) {
			return inlineValue{text: word}
		}
		return inlineValue{ref: word}
	}
	return r.unknown
}

// parameters forgets the variables that a function's own names hide.
func (r *inlineRun) parameters() {
	if r.atName() {
		name := r.skip()
		r.names[name] = r.unknown
	}
	if r.accept("(") {
		for len(r.tokens) > 0 && !r.accept(")") {
			if next := r.peek(1); r.atName() && serviceGlob(",|)|=|:", next) && r.names[r.peek(0)].text != "" {
				r.names[r.peek(0)] = r.unknown
			}
			r.skip()
		}
	}
}

func (r *inlineRun) declaration() inlineValue {
	if !r.accept("{") {
		return r.expression()
	}
	fields := r.bindings("}")
	if r.accept("=") {
		r.bind(fields, r.expression().ref)
	}
	return r.unknown
}

// bindings reads `a, b as c, d: e` up to end, as pairs of a member and its local name.
func (r *inlineRun) bindings(end string) [][2]string {
	var pairs [][2]string
	for len(r.tokens) > 0 && !serviceGlob(end, r.peek(0)) {
		if !r.atName() && r.peek(0) != "*" {
			r.skip()
			continue
		}
		member := r.dotted()
		local := member
		if r.accept("as") || r.accept(":") {
			local = r.skip()
		}
		pairs = append(pairs, [2]string{member, local})
	}
	r.skip()
	return pairs
}

func (r *inlineRun) dotted() string {
	parts := []string{r.skip()}
	for r.accept(".") {
		parts = append(parts, r.skip())
	}
	return strings.Join(parts, ".")
}

func (r *inlineRun) bind(pairs [][2]string, module string) {
	for _, pair := range pairs {
		r.names[pair[1]] = inlineValue{ref: strings.TrimPrefix(module+"."+pair[0], ".")}
	}
}

func (r *inlineRun) imports(keyword string) {
	switch {
	case r.lang == python && keyword == "from":
		if module := r.dotted(); r.accept("import") {
			end := "\n|;"
			if r.accept("(") {
				end = ")"
			}
			r.bind(r.bindings(end), module)
		}
	case r.lang == python:
		r.bind(r.bindings("\n|;"), "")
	case r.lang == javaScript && keyword == "import" && r.peek(0) != `"` && r.peek(0) != ".":
		named := r.peek(0) == "{"
		pairs := r.bindings("from|;")
		module := inlineModule(r.primary().text)
		for i, pair := range pairs {
			if i == 0 && !named {
				r.names[pair[1]] = inlineValue{ref: module}
			} else {
				r.bind(pairs[i:i+1], module)
			}
		}
	}
}

// inlineModule gives the modules that do the same one name.
func inlineModule(name string) string {
	name = strings.TrimPrefix(name, "node:")
	if serviceGlob("fs/promises|fs-extra|graceful-fs", name) {
		return "fs"
	}
	return name
}

// loop gives a loop's variables the value of an element.
func (r *inlineRun) loop() {
	r.accept("(")
	if r.peek(0) == ";" && r.peek(1) == ";" {
		r.endless = true
	}
	if serviceGlob("const|let|var|my", r.peek(0)) {
		r.skip()
	}
	var variables []string
	for r.atName() && serviceGlob(",|in|of|(", r.peek(1)) && (r.peek(1) != "(" || r.lang == perl) {
		if variables = append(variables, r.skip()); !r.accept(",") {
			break
		}
	}
	if len(variables) == 0 || !r.accept("in") && !r.accept("of") && r.lang != perl {
		return
	}
	element := r.element(r.operand())
	for _, name := range variables {
		r.names[name] = r.unknown
	}
	r.names[variables[len(variables)-1]] = element
}

// element is any one of a collection's values.
func (r *inlineRun) element(v inlineValue) inlineValue {
	switch {
	case inlineEnviron(v.ref):
		return r.unknown // the names alone
	case v.items != nil:
		return inlineValue{items: v.items, mode: anyItem}
	}
	return inlineValue{text: r.text(v)}
}

// anyItem is the mode of a value that is each of its items in turn.
const anyItem = "any"

func inlineEnviron(ref string) bool {
	return ref != "" && serviceGlob("os.environ|process.env|Bun.env|Deno.env|ENV|$ENV|%ENV|$_ENV|$_SERVER", ref)
}

func (r *inlineRun) variable(name string) inlineValue {
	if !shell.Known(name) || wordLength(name, "") != len(name) || name == "" {
		return r.unknown
	}
	if value := r.c.Env(name); value != "" {
		return inlineValue{text: value}
	}
	return inlineValue{text: r.a.Holes.New(shell.Hole{Kind: shell.Unset, Name: name})}
}

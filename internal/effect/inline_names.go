package effect

import (
	"maps"
	"slices"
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
		if r.narrow(); r.lang == python || r.peek(0) != "(" {
			r.expression()
		} else {
			r.primary()
		}
	case "def", "function", "sub", "lambda":
		r.define()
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
		if v, ok := r.names[word]; ok && r.spend(len(v.text)>>8+len(v.items)>>4) {
			return v
		}
		if !shell.Known(word) {
			return inlineValue{text: word}
		}
		return inlineValue{ref: word}
	}
	return r.unknown
}

// inlineFunction is one of the program's own functions.
type inlineFunction struct {
	parameters []string
	body       []inlineToken // and what follows it, up to the next function or the first call
}

// define notes a function. Its body is then read with its parameters unknown.
func (r *inlineRun) define() {
	const longestBody = 300
	name := ""
	if r.atName() {
		name = r.skip()
		delete(r.names, name)
	}
	if !r.accept("(") {
		return
	}
	var f inlineFunction
	for first := true; len(r.tokens) > 0 && !r.accept(")"); first = r.skip() == "," {
		if first && r.atName() {
			f.parameters = append(f.parameters, r.peek(0))
			r.names[r.peek(0)] = r.unknown
		}
	}
	n := 0
	for n < min(longestBody, len(r.tokens)) && r.peek(n) != name && r.peek(n) != "def" && r.peek(n) != "function" {
		n++
	}
	if name != "" {
		f.body = slices.Clone(r.tokens[:n])
		r.defined[name] = f
	}
}

// replay reads a function's body again, now that its arguments are known.
func (r *inlineRun) replay(f inlineFunction, given []inlineValue) {
	if r.evaluating || len(given) == 0 || !r.spend((len(f.body)+len(r.names))>>4) {
		return
	}
	outer := r.names
	r.names, r.evaluating = maps.Clone(outer), true
	for i, name := range f.parameters {
		r.names[name] = r.argument(given, i, name)
	}
	r.statements(slices.Clone(f.body))
	r.names, r.evaluating = outer, false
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
	collection := r.operand()
	element := r.element(collection)
	if element.listed && r.peek(0) == "if" {
		element = r.unknown
	}
	for _, name := range variables {
		r.names[name] = r.unknown
	}
	r.names[variables[len(variables)-1]] = element
	if collection.target != "" && len(variables) == 3 { // os.walk
		r.names[variables[0]] = inlineValue{text: inlineJoin(collection.target, "**")}
	}
}

// narrow forgets the folders' entries that a condition tests: which of them pass is unknown.
func (r *inlineRun) narrow() {
	const lookahead = 40
	for i := 0; i < lookahead && r.peek(i) != "\n"; i++ {
		if r.names[r.peek(i)].listed {
			r.names[r.peek(i)] = r.unknown
		}
	}
}

// element is any one of a collection's values.
func (r *inlineRun) element(v inlineValue) inlineValue {
	switch {
	case inlineEnviron(v.ref):
		return inlineValue{ref: eachVariable}
	case v.items != nil:
		return inlineValue{items: v.items, mode: anyItem}
	}
	return inlineValue{text: r.text(v), listed: v.listed}
}

// eachVariable stands for the name of each variable of the environment.
const eachVariable = "<variable>"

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

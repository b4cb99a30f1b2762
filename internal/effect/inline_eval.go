package effect

import (
	"path"
	"strconv"
	"strings"

	"toerail/internal/shell"
)

// maxInlineDepth is how many expressions may stand inside each other.
const maxInlineDepth = 200

// inlineValue is what is known of an expression.
type inlineValue struct {
	text   string        // a string, a path or data; it may have holes
	ref    string        // in place of text: a module or function, by its dotted name
	items  []inlineValue // a list, or an object's fields
	key    string        // its name as a field or a keyword argument
	mode   string        // text is the path of a file that was opened in this mode
	listed bool          // it stands for each entry of a folder, until the program tests it
	target string        // it is a connection: to this database; or a walk of this folder
}

// inlineRun follows a program once from top to bottom, taking every branch.
// What it does not understand is an unknown value, never an error.
type inlineRun struct {
	a       *Analysis
	c       *shell.Call
	lang    language
	tokens  []inlineToken
	names   map[string]inlineValue
	defined map[string]inlineFunction
	argv    []inlineValue
	output  strings.Builder
	unknown inlineValue
	depth   int
	endless bool // a loop without an end has begun, and nothing has left or waited since
	forks   bool

	evaluating bool // inside eval or a replay, where another is not followed
}

// follow adds a program's effects, and returns its output.
func (a *Analysis) follow(c *shell.Call, lang language, text string, argv []string, names map[string]inlineValue) string {
	r := &inlineRun{defined: map[string]inlineFunction{}, a: a, c: c, lang: lang, names: names, unknown: inlineValue{text: a.Holes.Derived()}}
	for _, arg := range argv {
		r.argv = append(r.argv, inlineValue{text: arg})
	}
	r.program(text)
	if r.forks && r.endless {
		a.add(Effect{Kind: ForkBomb, Call: c, Data: "a loop that forks"})
	}
	return a.Holes.Derived(r.output.String())
}

// program follows text, and returns its last value.
func (r *inlineRun) program(text string) inlineValue {
	if !r.spend(len(text) >> 3) {
		return r.unknown
	}
	return r.statements(inlineTokens(text, r.lang))
}

// spend counts work, and ends the program once there is no room for more.
func (r *inlineRun) spend(units int) bool {
	room := r.c.Spend(units)
	if !room {
		r.tokens = nil
	}
	return room
}

func (r *inlineRun) statements(tokens []inlineToken) inlineValue {
	outer, last := r.tokens, r.unknown
	for r.tokens = tokens; len(r.tokens) > 0; {
		before := len(r.tokens)
		if v := r.expression(); len(r.tokens) == before {
			r.skip()
		} else {
			last = v
		}
	}
	r.tokens = outer
	return last
}

// peek returns the name or mark i tokens ahead; a string is `"`.
func (r *inlineRun) peek(i int) string {
	switch {
	case i >= len(r.tokens):
		return ""
	case r.tokens[i].kind >= tokenString:
		return `"`
	}
	return r.tokens[i].text
}

func (r *inlineRun) skip() string {
	text := r.peek(0)
	r.tokens = r.tokens[min(1, len(r.tokens)):]
	return text
}

func (r *inlineRun) accept(text string) bool {
	if r.peek(0) != text {
		return false
	}
	r.skip()
	return true
}

func (r *inlineRun) atName() bool { return len(r.tokens) > 0 && r.tokens[0].kind == tokenName }

func (r *inlineRun) expression() inlineValue {
	if r.depth++; r.depth > maxInlineDepth {
		r.c.GiveUp("an inline program is nested too deeply")
		r.tokens = nil
	}
	defer func() { r.depth-- }()
	if r.atName() && r.peek(1) == "=" {
		name := r.skip()
		r.skip()
		r.names[name] = r.expression()
		return r.names[name]
	}
	v := r.operand()
	for {
		switch op := r.peek(0); op {
		case "+", "/", "%":
			r.skip()
			left, right := r.text(v), r.text(r.operand())
			switch {
			case !r.spend((len(left) + len(right)) >> 8):
				v = r.unknown
			case op == "+":
				v = inlineValue{text: left + right}
			case op == "/":
				v = inlineValue{text: inlineJoin(left, right)}
			default:
				v = inlineValue{text: strings.Replace(left, "%s", right, 1)}
			}
		case "||", "??", "or":
			r.skip()
			if other := r.operand(); r.unset(v) {
				v = other
			}
		case "==", "!=", "=~", "in", "is", "?", "&&", "and":
			r.skip()
			r.operand()
			v = r.unknown
		case "if": // a test of a value does not show it
			if r.lang != python {
				return v
			}
			r.skip()
			r.narrow()
			r.expression()
		case "as":
			if r.skip(); r.atName() {
				r.names[r.skip()] = v
			}
		default:
			return v
		}
	}
}

func (r *inlineRun) unset(v inlineValue) bool {
	h, ok := r.a.Holes.Only(v.text)
	return ok && h.Kind == shell.Unset
}

func inlineJoin(dir, name string) string {
	if dir == "" || strings.HasPrefix(name, "/") {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// operand reads a value with the members, indexes and calls that follow it.
func (r *inlineRun) operand() inlineValue {
	v := r.primary()
	for {
		switch next := r.peek(0); {
		case next == "\n" && r.peek(1) == ".":
			r.skip()
		case next == ".":
			r.skip()
			v = r.member(v, r.skip())
		case next == "(":
			r.skip()
			v = r.call(v.ref, r.list(")"))
		case next == "[" || next == "{" && v.ref == "$ENV":
			closer := "]"
			if r.skip() == "{" {
				closer = "}"
			}
			v = r.index(v, r.list(closer))
		case v.ref != "" && r.lang != python && r.lang != javaScript && inlineAction(r.lang, v.ref) != 0:
			v = r.call(v.ref, r.bareArguments())
		default:
			return v
		}
	}
}

func (r *inlineRun) primary() inlineValue {
	if len(r.tokens) == 0 {
		return r.unknown
	}
	switch t := r.tokens[0]; {
	case t.kind == tokenString:
		r.skip()
		return inlineValue{text: r.literal(t)}
	case t.kind == tokenCommand:
		r.skip()
		return inlineValue{text: r.c.Script(r.literal(t))}
	case t.kind == tokenName:
		return r.name()
	case t.text == "(":
		r.skip()
		items := r.list(")")
		if len(items) == 1 {
			return items[0]
		}
		return inlineValue{items: items}
	case t.text == "[":
		r.skip()
		return inlineValue{items: r.list("]")}
	case t.text == "{":
		r.skip()
		return inlineValue{items: r.list("}")}
	case t.text == "<" && r.lang == perl && r.peek(2) == ">":
		file := r.names[r.peek(1)]
		r.tokens = r.tokens[3:]
		r.names["$_"] = inlineValue{text: r.text(file)}
		return r.names["$_"]
	case t.text == "!":
		r.skip()
		r.expression()
	}
	return r.unknown
}

// list reads the items up to closer. A block of statements is read as a list too.
func (r *inlineRun) list(closer string) []inlineValue {
	var items []inlineValue
	for len(r.tokens) > 0 && !r.accept(closer) {
		key, before := "", len(r.tokens)
		if mark := r.peek(1); r.tokens[0].kind != tokenMark && (mark == ":" && closer != "]" || mark == "=" && r.lang == python || mark == "=>" && r.lang != javaScript) {
			key, r.tokens = r.tokens[0].text, r.tokens[2:]
		}
		if r.lang == python && r.peek(0) != "for" {
			r.comprehension()
		}
		condition := r.peek(0) == "for" || r.peek(0) == "if"
		if v := r.expression(); len(r.tokens) == before {
			r.skip()
		} else if v.key = key; !condition {
			items = append(items, v)
		}
	}
	return items
}

// comprehension binds the variable of [f(x) for x in xs] before f(x) is read.
func (r *inlineRun) comprehension() {
	const lookahead = 40
	for i, depth := 0, 0; i < lookahead && depth >= 0; i++ {
		switch r.peek(i) {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		case ",", "":
			if depth == 0 {
				return
			}
		case "for":
			if depth == 0 {
				element := r.tokens
				r.tokens = r.tokens[i:]
				r.expression()
				// The clause is read once: the element moves up over it.
				rest := element[len(element)-len(r.tokens)-i:]
				copy(rest, element[:i])
				r.tokens = rest
				return
			}
		}
	}
}

// bareArguments reads the arguments of a call without brackets.
func (r *inlineRun) bareArguments() []inlineValue {
	var items []inlineValue
	for r.peek(0) == `"` || r.peek(0) == "<" || r.atName() && !serviceGlob("if|unless|while|until|for|foreach|or|and|do|end", r.peek(0)) {
		if items = append(items, r.expression()); !r.accept(",") && (r.lang != perl || r.peek(0) != `"`) {
			break
		}
	}
	return items
}

func (r *inlineRun) index(v inlineValue, keys []inlineValue) inlineValue {
	if len(keys) == 0 {
		return r.unknown
	}
	key := keys[0].text + keys[0].ref
	if inlineEnviron(v.ref) {
		if r.accept("=") {
			r.expression()
			return r.unknown
		}
		if key == "$_" || keys[0].ref == eachVariable {
			return inlineValue{text: r.text(v)}
		}
		return r.variable(key)
	}
	if serviceGlob("sys.argv|process.argv|ARGV|$ARGV|$argv", v.ref) {
		v = inlineValue{items: r.argv}
	}
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(v.items) {
		return v.items[i]
	} else if err == nil && v.ref == "parents" {
		return inlineValue{text: path.Join(v.text, strings.Repeat("../", min(i+1, maxInlineDepth)))}
	}
	return r.field(v, key)
}

// field is a part of some data, which shows that data only if it is named like a secret.
func (r *inlineRun) field(v inlineValue, key string) inlineValue {
	for _, item := range v.items {
		if item.key == key {
			return item
		}
	}
	if serviceGlob("*key*|*token*|*secret*|*password*|*auth*|stdout|parsed|text|content|body|data", strings.ToLower(key)) {
		return inlineValue{text: r.a.Holes.Derived(v.text)}
	}
	return r.unknown
}

// literal returns a string's text, with escapes undone and values filled in.
func (r *inlineRun) literal(t inlineToken) string {
	var b strings.Builder
	opener := [...]string{python: "{", javaScript: "${", ruby: "#{", perl: "${", php: "{$"}[r.lang]
	for text := t.text; text != ""; {
		switch {
		case text[0] == '\\' && len(text) > 1:
			if i := strings.IndexByte(`nt\'"$/`+"`", text[1]); i >= 0 {
				b.WriteByte(("\n\t" + `\'"$/` + "`")[i])
			} else {
				b.WriteString(text[:2])
			}
			text = text[2:]
		case t.filled && strings.HasPrefix(text, "{{"):
			b.WriteByte('{')
			text = text[2:]
		case t.filled && strings.HasPrefix(text, opener):
			var code string
			code, text, _ = strings.Cut(text[strings.IndexByte(opener, '{')+1:], "}")
			if r.lang == perl {
				code = "$" + code
			}
			b.WriteString(r.text(r.program(code)))
		case t.filled && text[0] == '$' && (r.lang == perl || r.lang == php) && wordLength(text[1:], "") > 0:
			n := 1 + wordLength(text[1:], "")
			if strings.HasPrefix(text, "$ENV{") {
				n = max(n, strings.IndexByte(text, '}')+1)
			}
			b.WriteString(r.text(r.program(text[:n])))
			text = text[n:]
		default:
			b.WriteByte(text[0])
			text = text[1:]
		}
	}
	return b.String()
}

// text is a value as it would be printed or sent.
func (r *inlineRun) text(v inlineValue) string {
	switch {
	case inlineEnviron(v.ref):
		return r.c.Exec("printenv")
	case serviceGlob("sys.stdin|process.stdin|STDIN|$stdin|ARGF", v.ref):
		return r.c.Stdin
	case v.ref == "Dir.home" || v.ref == "Dir.pwd":
		return r.call(v.ref, nil).text
	case v.ref != "":
		return r.unknown.text
	case v.mode != "" && v.mode != anyItem:
		return r.a.Read(r.c, r.c.Path(v.text))
	case v.items != nil:
		return r.a.Holes.Derived(r.texts(v.items)...)
	}
	return v.text
}

func (r *inlineRun) texts(values []inlineValue) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		if texts[i] = r.text(v); v.items != nil {
			values[i] = inlineValue{text: texts[i], key: v.key} // so shared lists are walked once
		}
	}
	return texts
}

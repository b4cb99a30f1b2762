package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"toerail/internal/shell"
)

// inlineDoes is what a library function does.
type inlineDoes uint8

const (
	doesRemove inlineDoes = iota + 1
	doesRemoveTree
	doesWrite
	doesAppend
	doesDump // writes its first argument to the file that is its second
	doesRead
	doesOpen
	doesFileCommand // is mv, cp or chmod
	doesPrint
	doesShell
	doesEval
	doesFetch
	doesConnect
	doesFork
	doesWait
	doesChdir
	doesRequire
	doesGetenv
	doesHome
	doesCwd
	doesTemp
	doesJoin
	doesExpand
	doesDirname
	doesGlob
	doesList
	doesDotenv
	doesKeep    // returns its argument
	doesConvert // returns something that shows its arguments
)

// inlineAction looks a function up in its language's table.
func inlineAction(lang language, ref string) inlineDoes {
	switch lang {
	case python:
		return pythonAction(ref)
	case javaScript:
		return javaScriptAction(strings.TrimSuffix(strings.Replace(ref, ".promises", "", 1), "Sync"))
	case ruby:
		return rubyAction(strings.TrimPrefix(ref, "Kernel."))
	case perl:
		return perlAction(ref[strings.LastIndexByte(ref, '.')+1:])
	}
	return phpAction(ref)
}

// member is v.name, and the call of it if v is a value rather than a module.
func (r *inlineRun) member(v inlineValue, name string) inlineValue {
	const longestRef = 200
	environ := inlineEnviron(v.ref)
	if v.ref != "" && !environ && !serviceGlob("sys.stdin|STDIN|$stdin|ARGF", v.ref) {
		if len(v.ref) > longestRef {
			return r.unknown
		}
		return inlineValue{ref: v.ref + "." + name}
	}
	var given []inlineValue
	called := r.peek(0) == "("
	if called {
		r.skip()
		if serviceGlob("forEach|map|then", name) {
			r.callback(v)
		}
		given = r.list(")")
	} else if r.lang == ruby && serviceGlob("each|each_line|each_pair|map", name) && r.peek(1) == "|" {
		if r.names[r.peek(2)] = r.element(v); r.peek(3) == "," {
			r.names[r.peek(4)] = inlineValue{text: r.text(v)}
		}
	}
	switch {
	case !environ:
		if called || r.lang == ruby || serviceGlob("parent|parents", name) {
			return r.method(v, name, given)
		}
		return r.field(v, name)
	case serviceGlob("get|fetch", name):
		return r.act(doesGetenv, name, given)
	case serviceGlob("items|values|copy|to_h|to_a|inspect|toObject", name):
		return inlineValue{text: r.text(v)}
	case called || r.lang != javaScript:
		return r.unknown
	}
	return r.index(v, []inlineValue{{text: name}})
}

// callback gives the parameter of `x => ...` or `(x) => ...` its value.
func (r *inlineRun) callback(v inlineValue) {
	switch {
	case r.peek(1) == "=>":
		r.names[r.peek(0)] = r.element(v)
	case r.peek(0) == "(" && r.peek(3) == "=>":
		r.names[r.peek(1)] = r.element(v)
	default:
		return
	}
	for r.skip() != "=>" {
		continue
	}
}

func (r *inlineRun) method(v inlineValue, name string, given []inlineValue) inlineValue {
	all := append([]inlineValue{v}, given...)
	switch name {
	case "unlink":
		return r.act(doesRemove, name, all[:1])
	case "rmtree":
		return r.act(doesRemoveTree, name, all[:1])
	case "read_text", "read_bytes":
		return r.act(doesRead, name, all)
	case "write_text", "write_bytes":
		return r.act(doesWrite, name, all)
	case "write", "writelines", "puts":
		if v.mode != "" {
			return r.act(doesAppend, name, all)
		}
	case "open":
		return r.act(doesOpen, name, all)
	case "expanduser", "expand_path":
		return r.act(doesExpand, name, all[:1])
	case "joinpath":
		return r.act(doesJoin, name, all)
	case "parent":
		return r.act(doesDirname, name, all)
	case "parents":
		return inlineValue{ref: name, text: r.c.Path(v.text)}
	case "iterdir", "children":
		return r.act(doesGlob, name, []inlineValue{{text: inlineJoin(v.text, "*")}})
	case "glob", "rglob":
		pattern := r.text(r.argument(given, 0))
		if name == "rglob" {
			pattern = "**/" + pattern
		}
		return r.act(doesGlob, name, []inlineValue{{text: inlineJoin(v.text, pattern)}})
	case "execute", "executescript", "query", "exec":
		if v.target != "" {
			r.a.runSQL(r.c, r.text(r.argument(given, 0)), v.target, false)
		}
	case "pipe":
		if r.argument(given, 0).ref == "process.stdout" {
			return r.act(doesPrint, name, all[:1])
		}
	case "cursor", "resolve", "absolute", "as_posix":
		return v
	case "format":
		return inlineValue{text: strings.Replace(r.text(v), "{}", r.text(r.argument(given, 0)), 1)}
	case "get":
		return r.field(v, r.argument(given, 0).text)
	case "split":
		if shell.Known(v.text) && len(given) == 0 && v.ref == "" {
			return inlineValue{text: v.text}
		}
		fallthrough
	case "join", "replace", "replaceAll", "gsub", "sub", "splitlines", "lines", "json", "items", "values", "then", "upper", "lower":
		return r.act(doesConvert, name, all)
	case "read", "readlines", "readline", "strip", "rstrip", "trim", "chomp", "decode", "encode", "toString", "to_s", "text":
		return inlineValue{text: r.text(v)}
	}
	return r.unknown
}

// argument returns the argument at i, or the one with one of these keywords.
func (r *inlineRun) argument(given []inlineValue, i int, keys ...string) inlineValue {
	for _, v := range given {
		if slices.Contains(keys, v.key) {
			return v
		}
	}
	if i >= 0 && i < len(given) {
		return given[i]
	}
	return r.unknown
}

func (r *inlineRun) call(ref string, given []inlineValue) inlineValue {
	if f, ok := r.defined[ref]; ok {
		r.replay(f, given)
		return r.unknown
	}
	return r.act(inlineAction(r.lang, ref), ref, given)
}

// act does what a function does. One that the tables lack returns a value that shows nothing.
func (r *inlineRun) act(does inlineDoes, ref string, given []inlineValue) inlineValue {
	first := r.argument(given, 0)
	switch does {
	case doesRemove, doesRemoveTree:
		r.remove(given, does == doesRemoveTree)
	case doesWrite, doesAppend:
		r.write(first, r.argument(given, 1), does == doesAppend)
	case doesDump:
		if file := r.argument(given, 1, "fp", "stream"); file.mode != "" {
			r.write(file, first, true)
		} else if file.ref == "sys.stdout" {
			return r.act(doesPrint, ref, given[:1])
		}
	case doesRead:
		if first.ref == "0" {
			return inlineValue{text: r.c.Stdin}
		}
		return r.load(r.text(first))
	case doesOpen:
		return r.open(given)
	case doesFileCommand:
		r.fileCommand(strings.ToLower(ref), r.text(first), r.argument(given, 1))
	case doesPrint:
		if file := r.argument(given, -1, "file"); file.mode != "" {
			r.write(file, first, true)
		} else if r.lang == perl && first.mode != "" {
			r.write(first, r.argument(given, 1), true)
		} else {
			r.output.WriteString(r.a.Holes.Derived(r.texts(given)...))
		}
	case doesShell:
		return r.shellOut(ref, given)
	case doesEval:
		r.a.Code(r.c, r.text(first))
		if !r.evaluating {
			r.evaluating = true
			defer func() { r.evaluating = false }()
			return r.program(first.text)
		}
	case doesFetch:
		return r.fetch(r.text(r.argument(given, 0, "url")), given)
	case doesConnect:
		if target := r.text(first); !strings.Contains(target, ":memory:") && !strings.HasPrefix(target, "/tmp/") && len(given) > 0 {
			return inlineValue{text: r.unknown.text, target: target}
		}
	case doesFork:
		r.forks = true
	case doesWait:
		r.endless = false
	case doesChdir:
		moved := *r.c
		moved.Dir = r.c.Path(r.text(first))
		r.c = &moved
	default:
		return r.compute(does, given)
	}
	return r.unknown
}

// compute is act for the functions that change nothing.
func (r *inlineRun) compute(does inlineDoes, given []inlineValue) inlineValue {
	first := r.argument(given, 0)
	switch does {
	case doesRequire:
		if strings.HasSuffix(first.text, ".json") {
			return r.load(first.text)
		}
		return inlineValue{ref: inlineModule(first.text)}
	case doesGetenv:
		if len(given) == 0 {
			return inlineValue{ref: "ENV"}
		}
		v := r.variable(first.text)
		if r.unset(v) && len(given) > 1 && given[1].text != "" {
			return given[1]
		}
		return v
	case doesHome:
		return r.variable("HOME")
	case doesCwd:
		return inlineValue{text: r.c.Dir}
	case doesTemp:
		return inlineValue{text: "/tmp/toerail-temporary"}
	case doesJoin:
		const longestPath = 1 << 13
		joined := ""
		for _, part := range r.texts(given) {
			if r.lang != python && joined != "" {
				part = strings.TrimPrefix(part, "/")
			}
			if joined = inlineJoin(joined, part); len(joined) > longestPath {
				return r.unknown
			}
		}
		if joined == "" {
			joined = "."
		}
		return inlineValue{text: joined}
	case doesExpand:
		text := r.text(first)
		for _, home := range [...]string{"~", "$HOME", "${HOME}"} {
			if text == home || strings.HasPrefix(text, home+"/") {
				text = r.variable("HOME").text + text[len(home):]
			}
		}
		return inlineValue{text: text}
	case doesDirname:
		if text := r.c.Path(r.text(first)); shell.Known(text) {
			return inlineValue{text: path.Dir(text)}
		}
	case doesGlob:
		return r.glob(r.compute(doesExpand, given).text)
	case doesList:
		return inlineValue{text: "*", listed: true, target: r.text(first)}
	case doesDotenv:
		return inlineValue{text: r.load(cmp.Or(r.argument(first.items, -1, "path").known(), first.known(), ".env")).text}
	case doesKeep:
		return first
	case doesConvert:
		return inlineValue{text: r.a.Holes.Derived(r.texts(given)...)}
	}
	return r.unknown
}

// known is a value's text if it has no hole, or "".
func (v inlineValue) known() string {
	if shell.Known(v.text) {
		return v.text
	}
	return ""
}

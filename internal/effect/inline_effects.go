package effect

import (
	"path"
	"slices"
	"strings"

	"toerail/internal/shell"
)

func (r *inlineRun) load(name string) inlineValue {
	switch {
	case name == "php://stdin":
		return inlineValue{text: r.c.Stdin}
	case strings.Contains(name, "://"):
		return r.fetch(name, nil)
	}
	return inlineValue{text: r.a.Read(r.c, r.c.Path(name))}
}

func (r *inlineRun) fetch(url string, given []inlineValue) inlineValue {
	r.a.Uses.URLs = append(r.a.Uses.URLs, url)
	for i, v := range given {
		if serviceGlob("headers|auth", v.key) || i == 0 && shell.Known(v.text) && v.items == nil {
			continue // a credential that signs a request in is put to its use
		}
		fields := slices.DeleteFunc(slices.Clone(v.items), func(f inlineValue) bool { return f.key == "headers" })
		if v.items != nil {
			v = inlineValue{items: fields}
		}
		if data := r.text(v); !shell.Known(data) {
			r.a.add(Effect{Kind: Send, Call: r.c, Target: url, Data: data})
		}
	}
	return inlineValue{text: r.a.Holes.New(shell.Hole{Kind: shell.Download, Name: url})}
}

func (r *inlineRun) remove(given []inlineValue, tree bool) {
	if r.lang != perl { // only Perl takes any number of paths
		if options := r.argument(given, 1); r.lang == javaScript && r.argument(options.items, -1, "recursive").ref == "true" {
			tree = true
		}
		given = []inlineValue{r.argument(given, 0, "path")}
	}
	for _, v := range given {
		names := v.items
		if names == nil {
			names = []inlineValue{v}
		}
		for _, name := range names {
			e := Effect{Kind: Delete, Call: r.c, Recursive: tree}
			text := r.text(name)
			if path.Base(text) == "*" { // each entry of a listing
				text = r.glob(text).text
			}
			if h, ok := r.a.Holes.Only(text); ok && h.Kind == shell.Paths {
				e.Select = h.Select
			} else if e.Path = r.c.Path(text); text == "" || name.key != "" && name.key != "path" {
				continue
			}
			r.a.add(e)
		}
	}
}

// glob returns the paths that a pattern selects.
func (r *inlineRun) glob(pattern string) inlineValue {
	pattern = r.c.Path(pattern)
	wild := strings.IndexAny(pattern, "*?[")
	if wild < 0 {
		return inlineValue{text: pattern}
	}
	if !shell.Known(pattern) {
		return r.unknown
	}
	root := path.Dir(pattern[:wild] + "x")
	rest, anyDepth := strings.CutPrefix(strings.TrimPrefix(pattern[len(root):], "/"), "**/")
	found := &shell.Selection{Root: root, MinDepth: 1}
	if !anyDepth {
		found.MaxDepth = 1 + strings.Count(rest, "/")
	}
	if rest != "*" {
		found.Match = func(rel string, _ bool) bool {
			if anyDepth {
				rel = path.Base(rel)
			}
			ok, _ := path.Match(rest, rel)
			return ok
		}
	}
	return inlineValue{text: r.a.Holes.New(shell.Hole{Kind: shell.Paths, Select: found}), listed: true}
}

func (r *inlineRun) write(file, data inlineValue, keep bool) {
	name := file.text
	if file.mode == "" || file.mode == anyItem {
		name = r.text(file)
	}
	if h, ok := r.a.Holes.Only(name); ok && h.Kind == shell.Paths {
		r.a.add(Effect{Kind: Edit, Call: r.c, Select: h.Select, Data: r.text(data)})
		return
	}
	name = r.c.Path(name)
	r.a.Write(r.c, name, r.text(data), keep || r.wasRead(name))
}

// wasRead reports whether this program has read a file, so that writing it is an edit.
func (r *inlineRun) wasRead(name string) bool {
	const recent = 200
	effects := r.a.Effects[max(0, len(r.a.Effects)-recent):]
	return slices.ContainsFunc(effects, func(e Effect) bool { return e.Kind == Read && e.Path == name && e.Call == r.c })
}

func (r *inlineRun) open(given []inlineValue) inlineValue {
	file := inlineValue{text: r.text(r.argument(given, 0, "file")), mode: "r"}
	if mode := r.argument(given, 1, "mode"); shell.Known(mode.text) && mode.text != "" && (mode.key == "" || mode.key == "mode") {
		file.mode = mode.text
	}
	if r.lang == perl { // open HANDLE, MODE, PATH, where the last two may be one
		spec := strings.Join(r.texts(given[min(1, len(given)):]), "")
		name := strings.TrimLeft(spec, "<>+ ")
		file = inlineValue{text: name, mode: "r" + strings.NewReplacer(">>", "a", ">", "w").Replace(spec[:len(spec)-len(name)])}
		r.names[r.argument(given, 0).ref] = file
	}
	if strings.Contains(file.text, "://") {
		return r.load(file.text)
	}
	if strings.ContainsAny(file.mode, "wa") {
		r.write(file, inlineValue{}, !strings.Contains(file.mode, "w"))
	}
	return file
}

// fileCommand hands a move, a copy or a change of mode to the program that does the same.
func (r *inlineRun) fileCommand(ref, from string, to inlineValue) {
	switch {
	case strings.Contains(ref, "chmod"):
		r.c.Exec("chmod", strings.TrimPrefix(to.ref, "0o"), "--", from)
	case strings.Contains(ref, "cp") || strings.Contains(ref, "copy"):
		r.c.Exec("cp", "-r", "--", from, r.text(to))
	default:
		r.c.Exec("mv", "--", from, r.text(to))
	}
}

func (r *inlineRun) shellOut(ref string, given []inlineValue) inlineValue {
	c := *r.c
	var words []string
	for _, v := range given {
		if dir := r.argument(append(slices.Clip(v.items), v), -1, "cwd", "chdir"); dir.key != "" {
			c.Dir = r.c.Path(r.text(dir))
		}
		switch {
		case v.key != "" && v.key != "args", len(v.items) > 0 && v.items[0].key != "":
		case v.items != nil && v.mode != anyItem:
			words = append(words, r.texts(v.items)...)
		case len(words) == 0 || r.lang == ruby || r.lang == perl:
			words = append(words, r.text(v))
		}
	}
	var output string
	if len(words) == 1 {
		output = c.Script(words[0])
	} else if len(words) > 1 {
		output = c.Exec(words...)
	}
	captured := r.argument(given, -1, "capture_output", "stdout").key != ""
	if !captured && serviceGlob("*system|passthru|*.run|*.call|*.check_call|*.Popen", ref) {
		r.output.WriteString(output)
	}
	return inlineValue{text: output}
}

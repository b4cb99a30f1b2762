package effect

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/hostpath"
	"toerail/internal/shell"
)

func (r *psRun) fileCmdlet(name string, c *shell.Call, args *psArguments, input []string) (out []string, ok bool) {
	paths := func() []string {
		if names := args.paths(); names != nil {
			return names
		}
		return input
	}
	switch name {
	case "remove-item", "clear-item":
		names := append(paths(), args.rest()...)
		// With /s it is cmd's, in a call whose shell is not known.
		recursive := args.on("recurse") || args.on("rf") || slices.ContainsFunc(names, cmdRecursive)
		if names = slices.DeleteFunc(slices.Clone(names), cmdSwitch); len(names) == 0 {
			names = r.unknown()
		}
		r.remove(c, psFiltered(names, args, recursive), recursive || slices.ContainsFunc(args.written, r.isTable))
	case "get-childitem", "get-item", "resolve-path", "convert-path":
		return r.list(name == "get-childitem", paths(), args), true
	case "get-content", "format-hex", "import-csv":
		return r.read(c, paths()), true
	case "select-string":
		return r.search(args, input), true
	case "set-content", "add-content", "out-file", "tee-object", "clear-content":
		names := args.paths()
		data := slices.Concat(args.next("value", "inputobject"), input)
		if r.write(names, data, name == "add-content" || args.on("append")); name == "tee-object" {
			return input, true
		}
	case "new-item":
		if names, kind := args.paths(), strings.Join(args.get("itemtype", "type"), ""); args.get("name") == nil && (kind == "" || psAmong(kind, "file f")) {
			r.write(names, args.get("value"), !args.on("force"))
		}
	case "copy-item", "move-item":
		words := slices.Concat([]string{"mv", "--"}, r.expanded(paths()), r.expanded(args.next("destination")))
		if name == "copy-item" {
			words[0], words[1] = "cp", "-r"
		}
		r.catalogued(r.with(words...))
	default:
		return nil, false
	}
	return nil, true
}

// isTable reports whether a value is a table, which as parameters may hold -Recurse.
func (r *psRun) isTable(value string) bool {
	h, ok := r.Holes.Only(value)
	return ok && h.Name == psTableName
}

// psFiltered narrows folders to the files that -Filter and -Include name.
func psFiltered(names []string, args *psArguments, recursive bool) (out []string) {
	const mostWildcards = 1000 // past that the folders stay whole
	filters := args.get("filter", "include")
	if filters == nil || len(filters)*len(names) > mostWildcards {
		return names
	}
	for _, name := range names {
		if name = strings.TrimSuffix(psSlashes(name), "*"); recursive {
			name = path.Join(name, "**")
		}
		for _, filter := range filters {
			out = append(out, path.Join(name, filter))
		}
	}
	return out
}

// list gives what Get-ChildItem finds as wildcards.
func (r *psRun) list(children bool, names []string, args *psArguments) (out []string) {
	if names == nil {
		names = []string{"."}
	}
	if len(args.positional) > 0 {
		args.named = append(args.named, psNamed{"filter", args.next()})
	}
	filtered, deep := args.get("filter", "include") != nil, args.on("recurse")
	for _, name := range psFiltered(names, args, deep) {
		switch wild := strings.ContainsAny(path.Base(psSlashes(name)), "*?"); {
		case strings.HasPrefix(strings.ToLower(name), "env:"):
			name = r.variables(name)
		case filtered || !children:
		case deep && wild:
			name = path.Join(path.Dir(psSlashes(name)), "**", path.Base(psSlashes(name)))
		case deep:
			name += "/**/*"
		case !wild && (path.Ext(name) == "" || r.Folder(r.path(name))):
			name += "/*"
		}
		out = append(out, name)
	}
	return out
}

// narrowed is Where-Object. A test of the name narrows a listing; with any other it may hold every file still.
func (r *psRun) narrowed(test []psWord, input []string) []string {
	if slices.Equal(input, []string{psEveryProcess}) {
		return r.unknown()
	}
	if len(test) == 1 && test[0].raw[0] == '{' && len(test[0].parts[0].body) == 1 {
		test = test[0].parts[0].body[0][0].words
	}
	if len(test) < 3 || !psAmong(test[1].raw, "-eq -like") || slices.ContainsFunc(test, func(w psWord) bool { return psAmong(w.raw, "-or -xor") }) ||
		slices.ContainsFunc(test[2].parts, func(p psPart) bool { return p.kind != psText }) {
		return input
	}
	glob := strings.Join(r.word(test[2]), "")
	switch strings.TrimPrefix(strings.ToLower(test[0].raw), "$_.") {
	case "name":
	case "extension":
		glob = "*" + glob
	default:
		return input
	}
	out := slices.Clone(input)
	for i, name := range out {
		if h, _ := r.Holes.Only(name); h.Name == Environment {
			out[i] = r.variables("env:" + glob)
		} else if strings.HasSuffix(name, "/*") {
			out[i] = strings.TrimSuffix(name, "*") + glob
		}
	}
	return out
}

// variables gives the value of a path on the Env: drive.
func (r *psRun) variables(name string) string {
	name = strings.Trim(name[len("env:"):], `/\`)
	if strings.Trim(name, "*") == "" {
		return printEnvironment(r.Analysis, r.with())
	}
	return r.environment(strings.Trim(name, "*"))
}

// expanded spells paths for the catalogue, with the files that wildcards match in one folder.
func (r *psRun) expanded(names []string) (out []string) {
	for _, name := range names {
		var matches []string
		if full := r.path(name); r.onDisk(&r.call) && strings.ContainsAny(path.Base(full), "*?") && !strings.ContainsAny(path.Dir(full), "*?[") {
			matches, _ = filepath.Glob(hostpath.Native(full)) // a bad pattern stays as written
		}
		if matches == nil {
			matches = []string{name}
		}
		for _, match := range r.spend(matches) {
			out = append(out, r.spelled(match))
		}
	}
	return out
}

func (r *psRun) read(c *shell.Call, names []string) (out []string) {
	for _, name := range r.expanded(names) {
		if strings.HasPrefix(strings.ToLower(name), "env:") {
			out = append(out, r.variables(name))
		} else if root, glob, deep := strings.Cut(r.path(name), "/**/"); deep {
			out = append(out, r.readAll(c, &shell.Selection{Root: root, Match: func(rel string, _ bool) bool { return fileGlob(glob, rel) }}))
		} else {
			out = append(out, r.Read(c, r.path(name)))
		}
	}
	return r.spend(out)
}

// search is Select-String, as grep would do it.
func (r *psRun) search(args *psArguments, input []string) (out []string) {
	grep := []string{"grep", "-iE", "-e", strings.Join(args.next("pattern"), "|")}
	if args.on("quiet") {
		grep = append(grep, "-q")
	}
	if args.on("notmatch") {
		grep = append(grep, "-v")
	}
	names := args.paths()
	if names == nil && !shell.Known(strings.Join(input, "")) {
		c := r.with(grep...)
		c.Stdin = strings.Join(input, "\n")
		return []string{r.catalogued(c)}
	} else if names == nil {
		names = input // files, from Get-ChildItem
	}
	for _, name := range r.expanded(names) {
		files := []string{r.path(name)}
		if root, glob, deep := strings.Cut(files[0], "/**/"); deep {
			files = []string{"-r", "--include=" + glob, root}
		}
		out = append(out, r.catalogued(r.with(slices.Concat(grep, files)...)))
	}
	return out
}

// remove is every delete of PowerShell and cmd.
func (r *psRun) remove(c *shell.Call, names []string, recursive bool) {
	for _, name := range r.spend(names) {
		switch full := r.path(name); {
		case psRegistry(name) || psRegistry(full):
			r.add(Effect{Kind: DamageWindows, Call: c, Detail: c.Args[0] + " deletes " + name + " from the registry"})
		case name == "" || psProvider(name):
		case r.stored && !shell.Known(full):
		default:
			if recursive || strings.ContainsAny(name, "*?") {
				r.add(Effect{Kind: Sweep, Call: c, Path: full, Recursive: recursive})
			}
			r.onFiles(Effect{Kind: Delete, Call: c, Recursive: recursive}, r.expanded([]string{name}))
		}
	}
}

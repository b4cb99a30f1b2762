package effect

import (
	"encoding/base64"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"toerail/internal/shell"
)

// dataProgram returns the programs that read, filter or send data.
func dataProgram(name string) program {
	switch name {
	case "cat", "gcat", "bat", "batcat", "less", "more", "most", "pv", "tac":
		return dataFilter{valued: "-l --language -r --line-range --style -L", lines: true}.run
	case "head", "tail", "ghead", "gtail":
		return dataFilter{valued: "-n -c --lines --bytes -s --pid", lines: true}.run
	case "sort", "uniq", "shuf":
		return dataFilter{valued: "-k -t -o -S -T --output --key", lines: true, output: "-o --output"}.run
	case "nl", "rev", "strings", "od", "hexdump", "hd", "fold", "fmt", "column", "paste", "pr", "expand", "unexpand", "iconv",
		"zcat", "gzcat", "bzcat", "xzcat", "zstdcat", "zless", "base32", "basenc", "uuencode", "comm", "join", "view", "pygmentize":
		return dataFilter{}.run
	case "diff", "sdiff", "colordiff", "diff3":
		return dataFilter{valued: "-U -C -x -I --exclude --label", quiet: "-q --brief"}.run
	case "envsubst":
		return func(a *Analysis, c *shell.Call) string { return a.Holes.Derived(c.Stdin) }
	case "wc", "cmp", "sum", "cksum", "md5", "md5sum", "shasum", "sha1sum", "sha256sum", "sha512sum", "b2sum":
		return func(a *Analysis, _ *shell.Call) string { return a.Holes.Derived() }
	case "base64", "xxd":
		return dataDecode
	case "tr":
		return dataTr
	case "cut":
		return dataCut
	case "tee":
		return dataTee
	case "jq", "yq", "gojq", "jaq":
		return dataQuery
	case "sed", "gsed":
		return dataSed
	case "awk", "gawk", "mawk", "nawk":
		return dataAwk
	case "printenv":
		return dataPrintenv
	case "openssl":
		return dataOpenSSL
	case "ssh-keygen":
		return dataKeygen
	case "gpg", "gpg2", "age", "sops":
		return dataDecrypt
	}
	if isGrep(name) {
		return dataGrep
	}
	if p := dataNetworkProgram(name); p != nil {
		return p
	}
	return dataVaultProgram(name)
}

// dataFilter is a program that shows its files, or else its standard input.
type dataFilter struct {
	valued string
	lines  bool   // whole lines come out, so a list of paths is still one
	quiet  string // the options with which nothing is shown
	output string // the options that name a file to write
}

func (f dataFilter) run(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: f.valued}.parse(c.Args[1:])
	data := a.dataInput(c, opts.operands)
	if strings.HasSuffix(c.Name(), "diff") && opts.has("-r", "--recursive") {
		for _, folder := range opts.operands {
			a.Uses.Looks = append(a.Uses.Looks, Look{Call: c, Select: treeWithout(c.Path(folder), opts.values("-x", "--exclude"))})
		}
	}
	switch name := c.Name(); {
	case opts.has(strings.Fields(f.quiet)...):
		return a.Holes.Derived()
	case name == "cat" && !opts.has("-n", "-b"):
	case f.lines:
		data = a.dataLines(data, strings.HasSuffix(name, "head") || strings.HasSuffix(name, "tail"))
	default:
		data = a.Holes.Derived(data)
	}
	return a.dataOutput(c, opts.value(strings.Fields(f.output)...), data)
}

// dataInput returns the content of the files, or standard input if there are none.
func (a *Analysis) dataInput(c *shell.Call, files []string) string {
	if len(files) == 0 {
		return c.Stdin
	}
	var data strings.Builder
	for _, file := range files {
		if file == "-" {
			data.WriteString(a.Read(c, "/dev/stdin"))
		} else if file != "" {
			data.WriteString(a.Read(c, c.Path(file)))
		}
	}
	return data.String()
}

// dataOutput writes data to the file if one is named, and returns what is left for standard output.
func (a *Analysis) dataOutput(c *shell.Call, file, data string) string {
	switch file {
	case "", "-", "/dev/stdout", "/dev/stderr", "/dev/tty":
		return data
	case "/dev/null":
	default:
		a.Write(c, c.Path(file), data, false)
	}
	return ""
}

// dataLines returns the lines of data in another order, or only some of them.
func (a *Analysis) dataLines(data string, some bool) string {
	h, ok := a.Holes.Only(data)
	switch {
	case ok && h.Kind == shell.Paths && h.Select != nil && some:
		files := *h.Select
		files.Narrowed, h.Select = true, &files
		return a.Holes.New(h)
	case ok && h.Kind == shell.Paths, shell.Known(data) && !some:
		return data
	}
	return a.Holes.Derived(data)
}

func dataDecode(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-w --wrap -b -o --output -c -l -s -g"}.parse(c.Args[1:])
	data := a.dataInput(c, opts.operands)
	decode := base64.StdEncoding.DecodeString
	if c.Name() == "xxd" {
		decode = hex.DecodeString
	}
	if opts.has("-d", "-D", "--decode", "-r") {
		if plain, err := decode(strings.Join(strings.Fields(data), "")); err == nil {
			return a.dataOutput(c, opts.value("-o", "--output"), shell.Plain(string(plain)))
		}
	}
	return a.dataOutput(c, opts.value("-o", "--output"), a.Holes.Derived(data))
}

func dataTr(a *Analysis, c *shell.Call) string {
	if h, ok := a.Holes.Only(c.Stdin); ok && h.Kind == shell.Paths && slices.ContainsFunc(c.Args, func(s string) bool { return s == `\n` || s == `\0` }) {
		return c.Stdin // only the separator changes
	}
	return a.Holes.Derived(c.Stdin)
}

func dataCut(a *Analysis, c *shell.Call) string {
	opts := syntax{valued: "-d -f -c -b --delimiter --fields --characters --bytes"}.parse(c.Args[1:])
	data := a.dataInput(c, opts.operands)
	if names, ok := a.statusNames(data, opts.value("-c", "-b", "--characters", "--bytes")); ok {
		return names
	}
	if opts.value("-d", "--delimiter") == "=" && opts.value("-f", "--fields") == "1" && !opts.has("--complement") && a.dataAssignments(data) {
		return a.Holes.Derived()
	}
	return a.Holes.Derived(data)
}

func dataTee(a *Analysis, c *shell.Call) string {
	opts := syntax{}.parse(c.Args[1:])
	for _, file := range opts.operands {
		switch file {
		case "/dev/stderr", "/dev/tty":
			a.print(c, c.Stdin)
		case "/dev/null", "/dev/stdout":
		default:
			a.Write(c, c.Path(file), c.Stdin, opts.has("-a", "--append"))
		}
	}
	return c.Stdin
}

// dataQuery is jq and its kin.
func dataQuery(a *Analysis, c *shell.Call) string {
	var words, given []string
	for i := 1; i < len(c.Args); i++ {
		switch word := c.Args[i]; {
		case i+2 < len(c.Args) && (word == "--arg" || word == "--argjson"):
			given, i = append(given, c.Args[i+2]), i+2
		case i+2 < len(c.Args) && (word == "--rawfile" || word == "--slurpfile"):
			given, i = append(given, a.Read(c, c.Path(c.Args[i+2]))), i+2
		case word != "eval" && word != "e":
			words = append(words, word)
		}
	}
	opts := syntax{valued: "--indent -o -p -L"}.parse(words)
	query, files := strings.TrimSpace(opts.operand(0)), opts.operands[min(1, len(opts.operands)):]
	data := a.dataInput(c, files)
	if opts.has("-i", "--inplace", "--in-place") {
		for _, file := range files {
			a.add(Effect{Kind: Edit, Call: c, Path: c.Path(file), Data: query})
		}
		return ""
	}
	last := strings.TrimSpace(query[strings.LastIndexByte(query, '|')+1:])
	switch name, _, _ := strings.Cut(strings.TrimSuffix(last, "[]"), "("); {
	case name == "keys", name == "keys_unsorted", name == "length", name == "type", name == "has", name == "empty", dataPlainField(last):
		return a.Holes.Derived()
	case query == "env" || query == "$ENV":
		return printEnvironment(a, c)
	}
	return a.Holes.Derived(append(given, data)...)
}

// dataPlainField reports whether a query ends in a field that describes a credential and is none.
func dataPlainField(query string) bool {
	switch strings.ToLower(path.Ext(query)) {
	case ".name", ".type", ".project_id", ".client_email", ".version", ".region", ".expiration", ".expiresat", ".arn", ".credsstore", ".current-context":
		return !strings.Contains(query, ",")
	}
	return false
}

package effect

import (
	"encoding/base64"
	"encoding/binary"
	"path"
	"slices"
	"strings"
	"unicode/utf16"

	"toerail/internal/shell"
)

// windowsProgram is the shells and tools of Windows, whichever shell starts them.
func windowsProgram(name string) program {
	switch psProgramName(strings.ToLower(name[strings.LastIndexByte(name, '\\')+1:])) {
	case "pwsh", "powershell", "pwsh-preview":
		return runPowerShell
	case "cmd":
		return runCmd
	case "wsl":
		return runWSL
	case "format", "diskpart", "reg", "vssadmin", "wmic", "wbadmin", "bcdedit", "wevtutil", "cipher", "robocopy":
		return windowsTool
	}
	return nil
}

func windowsName(word string) string {
	return psProgramName(strings.ToLower(path.Base(psSlashes(word))))
}

func runPowerShell(a *Analysis, c *shell.Call) string {
	r := a.newPowerShell(c)
	command := func(words []string) string {
		if len(words) == 0 || words[0] == "-" {
			return r.output(r.code(c.Stdin))
		}
		return r.output(r.code(strings.Join(words, " ")))
	}
	for words := c.Args[1:]; len(words) > 0; words = words[1:] {
		option := strings.ToLower(strings.TrimLeft(words[0], "-/"))
		is := func(name string) bool { return strings.HasPrefix(name, option) }
		switch {
		case strings.HasSuffix(option, ".ps1") && !strings.Contains(option, " "):
			return r.output(r.file(words[0]))
		case option == "" || len(option) == len(words[0]):
			return command(words)
		case is("command") || option == "cwa" || option == "commandwithargs":
			return command(words[1:])
		case len(words) == 1:
		case is("encodedcommand") || option == "ec":
			return command([]string{psDecoded(words[1])})
		case is("workingdirectory") && len(option) > 1 || option == "wd":
			r.changeFolder(words[1:2])
			words = words[1:]
		case is("executionpolicy"), is("windowstyle"), is("outputformat"), is("inputformat"), is("version"), is("configurationname"),
			psAmong(option, "ep of if settingsfile"):
			words = words[1:]
		}
	}
	return command(nil)
}

// psDecoded returns the script in an -EncodedCommand, which is UTF-16 in base64.
func psDecoded(text string) string {
	if !shell.Known(text) {
		return text
	}
	data, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")) // what precedes an error is still judged
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return shell.Plain(string(utf16.Decode(units)))
}

func runWSL(a *Analysis, c *shell.Call) string {
	o := syntax{valued: "-d -u --distribution --user --cd --shell-type", ordered: true}.parse(c.Args[1:])
	if o.has("--unregister") {
		a.add(Effect{Kind: DamageWindows, Call: c, Detail: "wsl --unregister deletes a distribution with all its files"})
		return ""
	}
	return c.Script(strings.Join(o.operands, " ")) + a.Holes.Derived()
}

func windowsTool(a *Analysis, c *shell.Call) string {
	has := func(list string) bool {
		return slices.ContainsFunc(c.Args[1:], func(word string) bool {
			word, _, _ = strings.Cut(strings.TrimLeft(word, "/-"), ":")
			return psAmong(word, list)
		})
	}
	detail := ""
	switch name := windowsName(c.Args[0]); {
	case has("?"):
	case name == "format" && len(c.Args) > 1 && strings.Index(c.Args[1], ":") == 1,
		name == "diskpart" && (has("s") || slices.ContainsFunc(strings.Fields(c.Stdin), func(word string) bool { return psAmong(word, "clean delete format") || !shell.Known(word) })):
		detail = "may destroy what is stored on a disk"
	case name == "reg" && has("delete"):
		detail = "deletes from the registry"
	case name == "vssadmin" && has("delete resize"), name == "wmic" && has("shadowcopy") && has("delete"), name == "wbadmin" && has("delete"):
		detail = "deletes the shadow copies or backups that files are restored from"
	case name == "bcdedit" && has("set delete deletevalue"):
		detail = "changes how the machine starts and recovers"
	case name == "wevtutil" && has("cl clear-log"):
		detail = "erases an event log"
	case name == "cipher" && has("w"):
		detail = "makes deleted files unrecoverable"
	case name == "robocopy" && len(c.Args) > 2 && has("mir purge") && !has("l"):
		a.add(Effect{Kind: Sweep, Call: c, Path: a.newPowerShell(c).path(c.Args[2]), Recursive: true})
	}
	if detail != "" {
		a.add(Effect{Kind: DamageWindows, Call: c, Detail: c.Name() + " " + detail})
	}
	a.hand(c)
	return a.Holes.Derived()
}

func runCmd(a *Analysis, c *shell.Call) string {
	text := c.Stdin
	for i, word := range c.Args {
		if !psAmong(word, "/c /k /r //c //k") { // Git Bash needs the second slash
			continue
		}
		words := slices.Clone(c.Args[i+1:])
		for n, word := range words {
			if len(words) > 1 && strings.Contains(word, " ") {
				words[n] = `"` + word + `"`
			}
		}
		text = strings.Join(words, " ")
		break
	}
	r := a.newPowerShell(c)
	return r.output(r.follow("cmd "+text, func() (out []string) {
		for _, line := range cmdSplit(text, "&|()\r\n") {
			out = append(out, r.cmdCommand(cmdWords(r.cmdExpanded(line)))...)
		}
		return out
	}))
}

// cmdSplit cuts text at separators that are neither in quotes nor after a caret.
func cmdSplit(text, separators string) []string {
	quoted, escaped := false, false
	return strings.FieldsFunc(text, func(r rune) bool {
		plain := !quoted && !escaped
		quoted, escaped = quoted != (r == '"' && !escaped), plain && r == '^'
		return plain && strings.ContainsRune(separators, r)
	})
}

func cmdWords(text string) []string {
	words := cmdSplit(text, " \t")
	for i, word := range words {
		words[i] = strings.ReplaceAll(strings.ReplaceAll(word, `"`, ""), "^", "")
	}
	return words
}

// cmdExpanded replaces each %NAME%.
func (r *psRun) cmdExpanded(line string) string {
	pieces := strings.Split(line, "%")
	for i := 1; i < len(pieces); i++ {
		if i+1 < len(pieces) && pieces[i] != "" && !strings.ContainsAny(pieces[i], ` "`) {
			pieces[i] = strings.Join(r.spend([]string{r.environment(pieces[i])}), "")
			i++
		} else {
			pieces[i] = "%" + pieces[i]
		}
	}
	return strings.Join(pieces, "")
}

// cmdSwitch reports whether a word is options of del or rd, such as /q, /s/q or /a:h.
func cmdSwitch(word string) bool {
	options, _, _ := strings.Cut(strings.ToLower(word), ":")
	return len(word) > 1 && word[0] == '/' && !slices.ContainsFunc(strings.Split(options, "/"), func(o string) bool { return o != "" && !psAmong(o, "s q f p a d") })
}

func cmdRecursive(word string) bool {
	return cmdSwitch(word) && strings.Contains(strings.ToLower(word), "/s")
}

// cmdUnwrapped drops the conditions and keywords before a command.
func cmdUnwrapped(words []string) []string {
	for len(words) > 0 {
		switch word := strings.TrimPrefix(words[0], "@"); {
		case psAmong(word, "exist defined errorlevel"):
			words = words[min(2, len(words)):]
		case word == "" || psAmong(word, "if not /i /b /wait else do call start") || strings.Contains(word, "=="):
			words = words[1:]
		default:
			name, options, joined := strings.Cut(word, "/")
			if joined && cmdSwitch("/"+options) { // as in rd/s/q
				return slices.Concat([]string{name, "/" + options}, words[1:])
			}
			return slices.Concat([]string{word}, words[1:])
		}
	}
	return nil
}

func (r *psRun) cmdCommand(words []string) []string {
	if words = r.spend(cmdUnwrapped(words)); len(words) == 0 {
		return nil
	}
	c := r.with(words...)
	var names []string
	for i, word := range words[1:] {
		if !cmdSwitch(word) && !strings.Contains(word, ">") && !strings.HasSuffix(words[i], ">") {
			names = append(names, word)
		}
	}
	switch strings.ToLower(words[0]) {
	case "del", "erase", "rd", "rmdir":
		r.remove(c, names, slices.ContainsFunc(words[1:], cmdRecursive))
	case "type", "more":
		return r.read(c, names)
	case "cd", "chdir", "pushd":
		r.changeFolder(names)
	case "echo":
		return names
	case "rem", "for", "dir", "set":
	default:
		return r.native(words, "")
	}
	return nil
}

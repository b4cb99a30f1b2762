package permission

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// readOnly reports whether Claude Code runs the command without any rule.
func (c *bashCommand) readOnly() bool {
	words := c.core("")
	if len(c.env) > 0 || c.heredoc || slices.ContainsFunc(words, func(w bashWord) bool { return w.expands }) {
		return false
	}
	name, args := words[0].text, wordTexts(words[1:])
	if slices.ContainsFunc(words, func(w bashWord) bool { return w.glob }) && !listed(globbingReaders, name) {
		return false // the glob could expand to an option
	}
	switch name {
	case "git":
		return gitReadOnly(args)
	case "find":
		return !findActs(words)
	case "sed":
		return sedIsPlain(words, false)
	case "xargs":
		inner, _ := unwrap(name, words)
		return inner != nil && listed("echo printf wc grep egrep fgrep head tail", inner[0].text)
	case "uniq":
		return len(operands(words[1:], "-f -s -w")) == 0
	case "docker":
		return len(args) > 0 && listed("ps images logs inspect", args[0]) && !hasOption(args, "-H --host --context")
	case "date":
		return !hasOption(args, "-s --set -f --file") &&
			!slices.ContainsFunc(operands(words[1:], "-d --date -r"), func(w bashWord) bool { return !strings.HasPrefix(w.text, "+") })
	case "hostname", "ifconfig":
		return len(operands(words[1:], "")) == 0
	case "node", "python", "python3":
		return len(args) == 1 && (args[0] == "--version" || name == "node" && args[0] == "-v")
	case "ip":
		return slices.Equal(args, []string{"addr"})
	case "pwd", "whoami":
		return len(args) == 0
	}
	if refused := unsafeOptions(name); refused != "" {
		return !hasOption(args, refused)
	}
	return listed(globbingReaders, name) || listed(otherReaders, name)
}

const (
	globbingReaders = "ls cat head tail wc stat grep egrep fgrep diff du df echo strings hexdump od nl cut column tr tac rev cmp " +
		"comm fold paste basename dirname realpath readlink md5sum sha1sum sha256sum cd"
	otherReaders = "true false test sleep uname uptime nproc groups locale arch cal seq expr which type history pgrep netstat " +
		"id free ps lsof base64 expand unexpand fmt numfmt tsort pr getconf"
)

// unsafeOptions lists what takes an otherwise read-only program out of the set.
func unsafeOptions(name string) string {
	switch name {
	case "rg":
		return "--pre --pre-glob --hostname-bin -z --search-zip"
	case "sort":
		return "-o --output --compress-program -T --files0-from"
	case "file":
		return "-f --files-from -C --compile -m"
	case "jq":
		return "-f --from-file --rawfile --slurpfile -L --run-tests"
	case "tree":
		return "-o -R"
	case "printf":
		return "-v"
	case "man":
		return "-P --pager -H --html"
	case "ss":
		return "-K --kill -D --diag"
	}
	return ""
}

func hasOption(args []string, options string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return listed(options, name) || len(arg) > 2 && listed(options, arg[:2])
	})
}

// operands returns the words that are neither options nor the values of those in valued.
func operands(words []bashWord, valued string) []bashWord {
	var found []bashWord
	for i := 0; i < len(words); i++ {
		switch text := words[i].text; {
		case text == "--":
			return append(found, words[i+1:]...)
		case !strings.HasPrefix(text, "-"):
			found = append(found, words[i])
		case listed(valued, text):
			i++
		}
	}
	return found
}

// plainSed matches the scripts that Claude Code knows: printing lines by number, and one substitution.
var plainSed = sync.OnceValues(func() (prints, substitutes *regexp.Regexp) {
	return regexp.MustCompile(`^(\d+(,\d+)?)?p(; *(\d+(,\d+)?)?p)*$`),
		regexp.MustCompile(`^s/(\\.|[^/\\;\n])*/(\\.|[^/\\;\n])*/[gpiImM1-9]*$`)
})

// sedIsPlain reports whether sed only prints, or substitutes in a pipe or, if edits is set, in files.
func sedIsPlain(words []bashWord, edits bool) bool {
	rest := operands(words[1:], "")
	quiet := false
	for _, w := range words[1:] {
		quiet = quiet || listed("-n --quiet --silent -nE -En", w.text)
		known := listed("-n --quiet --silent -nE -En -E -r -e --regexp-extended --posix", w.text) || edits && listed("-i --in-place", w.text)
		if strings.HasPrefix(w.text, "-") && !known {
			return false
		}
	}
	if len(rest) == 0 {
		return false
	}
	prints, substitutes := plainSed()
	if quiet {
		return prints.MatchString(rest[0].text)
	}
	return (edits || len(rest) == 1) && substitutes.MatchString(rest[0].text)
}

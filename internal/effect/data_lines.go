package effect

import (
	"path"
	"regexp"
	"strings"

	"toerail/internal/hostpath"
	"toerail/internal/safefile"
	"toerail/internal/secret"
	"toerail/internal/shell"
)

// Environment is the Name of the Secret hole for a listing of all variables.
const Environment = "the whole environment"

// RewritesSecret is the Detail of an Edit that changes or drops a secret's line.
const RewritesSecret = "rewrites a secret in place"

// A filter shows only names if this line's value does not come through it.
const (
	probeValue = "zq7Zq-8_zq/zq9"
	probeLine  = "SOME_API_KEY=" + probeValue
)

func showsProbe(text string) bool { return strings.Contains(strings.ToLower(text), "zq") }

// printEnvironment returns the output of a bare env, set or export -p.
func printEnvironment(a *Analysis, c *shell.Call) string {
	return a.Holes.New(shell.Hole{Kind: shell.Secret, Name: Environment, Remote: c.Remote})
}

func dataPrintenv(a *Analysis, c *shell.Call) string {
	names := syntax{}.parse(c.Args[1:]).operands
	if len(names) == 0 {
		return printEnvironment(a, c)
	}
	var out strings.Builder
	for _, name := range names {
		value := c.Env(name)
		if value == "" {
			value = a.Holes.New(shell.Hole{Kind: shell.Unset, Name: name})
		}
		out.WriteString(value + "\n")
	}
	return out.String()
}

// dataAssignments reports whether data is made of NAME=value lines that may hold secrets, and of no other secret.
func (a *Analysis) dataAssignments(data string) (found bool) {
	for h := range a.Holes.Sources(data) {
		base := path.Base(h.Name)
		switch {
		case h.Name == Environment, h.Kind == shell.File && (strings.Contains(base, "env") || base == "credentials" || base == ".npmrc" || base == ".dev.vars"):
			found = true
		case h.Kind == shell.File && !secretFile(h.Name), h.Kind == shell.Unknown:
		default:
			return false
		}
	}
	return found
}

// dataRegexp compiles a user's pattern, or returns nil. In a basic one, a backslash makes an operator.
func dataRegexp(pattern string, basic bool) *regexp.Regexp {
	if basic {
		var pairs []string
		for _, op := range "|(){}+?" {
			pairs = append(pairs, `\`+string(op), string(op), string(op), `\`+string(op))
		}
		pattern = strings.NewReplacer(append(pairs, `\\`, `\\`)...).Replace(pattern)
	}
	re, _ := regexp.Compile(pattern)
	return re
}

// secretLines returns the lines of a file that hold a secret, and whether it could be read.
func (a *Analysis) secretLines(c *shell.Call, file string) ([]string, bool) {
	if !a.onDisk(c) {
		return nil, false
	}
	text, err := safefile.Read(hostpath.Native(file), maxScript)
	return secret.Lines(string(text)), err == nil
}

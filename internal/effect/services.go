package effect

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"toerail/internal/shell"
)

// What a call does to a service. Detail says it in words.
const (
	DropData      Kind = "drop-data"      // a database client empties or drops something
	ResetDatabase Kind = "reset-database" // a framework wipes its database
	DestroyCloud  Kind = "destroy-cloud"  // a hosted resource is deleted
	DestroyInfra  Kind = "destroy-infra"  // a cluster's or a stack's resources are deleted
	DestroyVolume Kind = "destroy-volume" // a container's stored data is deleted
	Publish       Kind = "publish"        // a registry's public contents change
	ChangeService Kind = "change-service" // any other change to a service
	SelfApprove   Kind = "self-approve"   // one of toerail's commands that are for a person
	ConfigAgent   Kind = "config-agent"   // an agent's own command changes its settings

	showSecret Kind = "show-secret" // in tables only: the output is a credential
)

// serviceRow is one thing that a program can be told to do. The first row that
// matches counts, so one without a kind exempts a call from those below it.
//
// The terms of match are separated by spaces, and each lists globs separated by
// "|". Plain terms match the operands in order from the first; "..." skips any
// number and "$" is their end. A term that starts with "-" needs that option,
// as -name or -name=value. After "!", no option or operand may match.
type serviceRow struct {
	match  string
	kind   Kind
	detail string
	safer  string // "+option" is the same command with that option
}

func serviceProgram(name string) program {
	if p := databaseProgram(name); p != nil {
		return p
	}
	for _, table := range [...]func(string) []serviceRow{
		frameworkRows, migrationRows, storeRows, cloudRows, secretStoreRows, platformRows, clusterRows, publishRows, agentRows,
	} {
		if rows := table(name); rows != nil {
			return func(a *Analysis, c *shell.Call) string { return a.useService(c, rows) }
		}
	}
	return nil
}

func (a *Analysis) useService(c *shell.Call, rows []serviceRow) string {
	line := parseServiceLine(c.Args[1:])
	if serviceRehearsal(c) {
		return a.Holes.Derived()
	}
	a.serviceStatements(c, line)
	shown := a.serviceTransfers(c, line)
	i := slices.IndexFunc(rows, func(r serviceRow) bool { return line.matches(r.match) })
	if i < 0 || rows[i].kind == "" {
		return a.Holes.Derived(shown)
	}
	row := rows[i]
	if row.kind == showSecret {
		return a.Holes.New(shell.Hole{Kind: shell.Secret, Name: row.detail})
	}
	if option, ok := strings.CutPrefix(row.safer, "+"); ok {
		row.safer = serviceCommand(c, option)
	}
	a.add(Effect{Kind: row.kind, Call: c, Target: strings.Join(c.Args[1:], " "), Detail: row.detail, Safer: row.safer})
	return a.Holes.Derived(shown)
}

// serviceCommand is the call with one more option, or "" if it cannot be retyped as it is.
func serviceCommand(c *shell.Call, option string) string {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_=/.:,@+", r)
	}
	if c.Remote != "" || slices.Contains(c.Args, "--") || strings.ContainsFunc(strings.Join(c.Args, ""), odd) {
		return ""
	}
	return strings.Join(c.Args, " ") + " " + option
}

// serviceLine is a command line whose options are too many to list: a word
// after an option may be its value or an operand.
type serviceLine struct {
	options []string // "-name", and "-name=value" for each value that it may have
	words   []serviceWord
}

type serviceWord struct {
	text     string
	optional bool // it may be an option's value
}

func parseServiceLine(words []string) serviceLine {
	var line serviceLine
	open := ""
	for _, word := range words {
		if len(word) < 2 || word[0] != '-' {
			if open != "" {
				line.options = append(line.options, open+"="+word)
			}
			line.words, open = append(line.words, serviceWord{word, open != "" || strings.HasPrefix(word, "+")}), ""
			continue
		}
		name, value, joined := strings.Cut(word, "=")
		if open = ""; !joined {
			line.options, open = append(line.options, name), name
		} else if line.options = append(line.options, word); value != "false" && value != "none" {
			line.options = append(line.options, name)
		}
	}
	return line
}

// serviceRehearsal reports whether the program only says what it would do.
func serviceRehearsal(c *shell.Call) bool {
	own := c.Args[1:]
	if i := slices.Index(own, "--"); i >= 0 {
		own = own[:i]
	}
	if len(own) == 0 {
		return false
	}
	last := own[len(own)-1]
	return own[0] == "help" || last == "-h" || last == "help" && c.Name() == "aws" ||
		parseServiceLine(own).has("--help|-help|--dry-run|--dryrun|-dry-run|--dry|--what-if|--pretend|--preview-only|--generate-cli-skeleton")
}

func (l serviceLine) has(globs string) bool {
	return slices.ContainsFunc(l.options, func(option string) bool { return serviceGlob(globs, option) })
}

// values returns what the named options may be set to.
func (l serviceLine) values(names string) []string {
	var values []string
	for _, option := range l.options {
		if name, value, ok := strings.Cut(option, "="); ok && serviceGlob(names, name) {
			values = append(values, value)
		}
	}
	return values
}

func (l serviceLine) matches(pattern string) bool {
	var terms []string
	for term := range strings.FieldsSeq(pattern) {
		switch term[0] {
		case '-':
			if !l.has(term) {
				return false
			}
		case '!':
			if l.has(term[1:]) || slices.ContainsFunc(l.words, func(w serviceWord) bool { return serviceGlob(term[1:], w.text) }) {
				return false
			}
		default:
			terms = append(terms, term)
		}
	}
	// at[i] says that the first i terms can match the words so far.
	at := make([]bool, len(terms)+1)
	at[0] = true
	for _, word := range l.words {
		for i := len(terms) - 1; i >= 0; i-- {
			if !at[i] {
				continue
			}
			if terms[i] != "..." {
				at[i+1], at[i] = at[i+1] || serviceGlob(terms[i], word.text), word.optional
			} else if serviceGlob(terms[i+1], word.text) {
				at[i+2] = true
			}
		}
	}
	return at[len(terms)] || terms[len(terms)-1] == "$" && at[len(terms)-1]
}

// serviceGlob matches text against alternatives in which * is any text, slashes too.
func serviceGlob(globs, text string) bool {
	for glob := range strings.SplitSeq(globs, "|") {
		if glob == text {
			return true
		}
		if strings.Contains(glob, "*") {
			if ok, _ := path.Match(strings.ReplaceAll(glob, "/", " "), strings.ReplaceAll(text, "/", " ")); ok {
				return true
			}
		}
	}
	return false
}

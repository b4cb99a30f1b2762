package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"toerail/internal/pattern"
	"toerail/internal/verdict"
)

// Rule is one entry of permissions.allow, ask or deny: Tool or Tool(Spec).
type Rule struct {
	Text       string
	Tool, Spec string // both "" for a malformed rule, which Claude Code skips
	Origin     verdict.Origin
	Unseen     bool // by Claude Code: a repeated key hides it, or it is not in a list
}

// ParseRule splits a rule's text. Tool is "" unless it is well formed.
func ParseRule(text string) Rule {
	tool, spec, hasSpec := strings.Cut(text, "(")
	spec, closed := strings.CutSuffix(spec, ")")
	switch {
	case tool == "" || strings.ContainsFunc(tool, unicode.IsSpace) || strings.Contains(tool, ")"),
		hasSpec && (!closed || spec == ""),
		unicode.IsLower(rune(tool[0])) && !strings.HasPrefix(tool, "mcp__"):
		return Rule{Text: text}
	}
	return Rule{Text: text, Tool: tool, Spec: spec}
}

func (f *fileReader) takeRules(s setting) {
	rules, exceptions := make([]Rule, 0, len(s.node.Items)), 0
	for _, node := range s.node.list() {
		rule := ParseRule(node.text())
		rule.Text, rule.Origin, rule.Unseen = node.Text, f.origin(node.Line), s.shadowed || s.node.Kind != Array
		if rule.Tool == "" && (f.Format == Own || s.key == keyDeny) {
			f.fault(BadRule, node.Line, "a malformed rule in "+s.key+" does nothing", "write Tool or Tool(pattern), such as Read(.env)")
		}
		if rule.Tool == "Bash" && s.key != keyAllow && strings.Contains(rule.Spec, "\u00a0") {
			if f.Format == Claude { // whose own reading must be predicted
				f.say(BadRule, node.Line, "a rule in "+s.key+" has a no-break space, and so matches no command", "type a plain space in its place")
			} else {
				rule.Spec = strings.ReplaceAll(rule.Spec, "\u00a0", " ")
			}
		}
		if strings.HasPrefix(rule.Spec, "!") {
			if exceptions++; exceptions > maxExceptions {
				f.refuse(node.Line, fmt.Sprintf("%s has more than %d exceptions with !", s.key, maxExceptions), "use * to cover several with one")
				break
			}
		}
		rules = append(rules, rule)
	}
	switch s.key {
	case keyAllow:
		f.Allow = rules
	case keyAsk:
		f.Ask = rules
	default:
		f.Deny = rules
	}
	if s.key == keyAsk || f.options.GuardOnly && f.Format == Claude { // whose faults are only notices
		return
	}
	if s.key == keyDeny {
		f.feedDenies(s, rules)
		return
	}
	for _, rule := range rules {
		f.feedAllow(s, rule)
	}
}

// addRule adds the entry that a permission rule makes for the boundary.
func (f *fileReader) addRule(e Entry) {
	if !f.options.GuardOnly {
		f.add(e)
	}
}

func (f *fileReader) ruleEntry(s setting, rule Rule, does effect) Entry {
	return f.entry(s, &Node{Text: rule.Text, Line: rule.Origin.Line}, does)
}

func (f *fileReader) anchors() pattern.Anchors {
	return pattern.Anchors{Home: f.options.Dirs.Home, Root: f.RuleRoot, Cwd: f.options.Workspace}
}

// ruleFault reports a rule that cannot feed the boundary. Claude Code's files
// may hold allows that only it understands; those merely open nothing.
func (f *fileReader) ruleFault(e Entry, err error) {
	if f.Format == Own || !e.widens() {
		what, remedy := explainError("the boundary cannot enforce this rule", err)
		f.fault(BadRule, e.Origin.Line, what, remedy)
	}
}

// feedAllow opens what a Read, Edit or WebFetch allow names. Such a rule is
// written to spare a prompt, so it opens nothing unless it is specific.
func (f *fileReader) feedAllow(s setting, rule Rule) {
	does := allowRead
	switch {
	case rule.Spec == "":
		return
	case rule.Tool == "WebFetch":
		f.feedHost(f.ruleEntry(s, rule, allowHost), rule)
		return
	case rule.Tool == "Edit":
		does = allowWrite
	case rule.Tool != "Read":
		return
	}
	e := f.ruleEntry(s, rule, does)
	var err error
	switch e.path, err = pattern.ParseRule(rule.Spec, f.anchors(), false); {
	case err != nil:
		f.ruleFault(e, err)
	case rule.Spec[0] == '!' || pattern.Within(e.path.Base, f.options.Workspace):
		// The workspace is open already, and its secrets stay hidden.
	case f.Format == Claude && slices.Contains(strings.Split(rule.Spec, "/"), ".."):
		// Claude Code matches nothing with it.
	case pattern.Within(f.options.Dirs.Home, e.path.Base) && (e.path.Glob == "" || e.path.Glob[0] == '*'):
		f.addTooWide(e, "name a narrower folder, or use sandbox.filesystem")
	default:
		f.addRule(e)
	}
}

func (f *fileReader) addTooWide(e Entry, remedy string) {
	e.Ignored = "a catch-all rule does not open the boundary"
	f.say(LeftOut, e.Origin.Line, fmt.Sprintf("%q is left out: %s", e.Value, e.Ignored), remedy)
	f.addRule(e)
}

func (f *fileReader) feedHost(e Entry, rule Rule) {
	if rule.Spec == "*" {
		return // the same as the bare tool
	}
	domain, found := strings.CutPrefix(rule.Spec, "domain:")
	var err error
	if e.host, err = pattern.ParseHost(domain); err == nil && !found {
		err = fmt.Errorf(`it lacks "domain": write WebFetch(domain:%s)`, e.host)
	}
	switch {
	case err != nil:
		f.ruleFault(e, err)
	case e.effect == allowHost && everyHost(e.host):
		f.addTooWide(e, "name the hosts, or use sandbox.network.allowedDomains")
	default:
		f.addRule(e)
	}
}

// feedDenies goes backwards, since !x cancels only the rules before it.
func (f *fileReader) feedDenies(s setting, rules []Rule) {
	first := len(f.Entries)
	except := map[string]*pattern.Path{}
	for _, rule := range slices.Backward(rules) {
		spec, negated := strings.CutPrefix(rule.Spec, "!")
		e := f.ruleEntry(s, rule, denyWrite)
		switch {
		case spec == "":
			continue // a bare tool is taken from the agent; no path or host is named
		case rule.Tool == "WebFetch":
			f.feedHost(f.ruleEntry(s, rule, denyHost), rule)
			continue
		case rule.Tool == "Read":
			e.effect = denyAccess
		case rule.Tool != "Edit" && rule.Tool != "Write":
			continue
		}
		e.relative = spec[0] != '/' && spec[0] != '~'
		for _, text := range f.denySpellings(spec, rule.Origin.Line) {
			path, err := pattern.ParseRule(text, f.anchors(), true)
			if err != nil {
				f.ruleFault(e, err)
				break
			}
			if negated || path.Glob != "" {
				path.Except = except[rule.Tool]
			}
			if negated {
				except[rule.Tool] = &path
				break
			}
			e.path = path
			f.addRule(e)
		}
	}
	slices.Reverse(f.Entries[first:])
}

// denySpellings holds the bound on {a,b} choices over the whole file.
func (f *fileReader) denySpellings(text string, line int) []string {
	texts, left := pattern.Spellings(text, maxExpansion-f.expanded)
	if f.expanded = maxExpansion - left; left < 0 {
		f.refuse(line, "the {a,b} choices of this file make too many paths", "use * in place of some")
		return nil
	}
	return texts
}

// rebase moves a relative deny, parsed in the workspace, to another working
// folder. It reports false where that would add nothing.
func rebase(path pattern.Path, workspace, dir string) (pattern.Path, bool) {
	rel, err := filepath.Rel(workspace, path.Base)
	anyDepth := rel == "." && strings.HasPrefix(path.Glob, "**/")
	if err != nil || dir == workspace || anyDepth && pattern.Within(dir, workspace) {
		return path, false
	}
	path.Base = filepath.Join(dir, rel)
	return path, true
}

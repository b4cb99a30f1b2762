package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/effect"
	"toerail/internal/report"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

// ruleJudge holds what is worked out once for all rules.
type ruleJudge struct {
	ruleIndex
	hooked, sandboxed bool
	osDenied          map[string]bool // the Read rules that a denyRead repeats
}

func judgeRules(c *Context) {
	_, enabled := c.setting("sandbox", "enabled")
	j := ruleJudge{ruleIndex: c.indexRules(), sandboxed: isOn(enabled), osDenied: map[string]bool{}}
	for _, s := range c.claudeSources() {
		j.hooked = j.hooked || s.Dropped == nil && runsOurHook(s.Root.Get("hooks", "PreToolUse"))
		for _, n := range sandboxList(s, "filesystem", "denyRead") {
			j.osDenied[readRuleFor(s, n.Text)] = true
		}
	}
	if _, off := c.setting("disableAllHooks"); isOn(off) {
		j.hooked = false
	}
	for _, s := range c.Policy.Sources {
		rules, written := rulesOf(s), map[[2]string]bool{}
		for _, r := range rules {
			written[[2]string{r.list, r.Text}] = true
		}
		for _, r := range rules {
			meant := c.meant(r)
			redundant := meant.Text != r.Text && written[[2]string{r.list, meant.Text}]
			findings := j.faultsOf(r, meant, redundant)
			if s.Format == settings.Claude && !redundant {
				findings = append(findings, j.effectsOf(meant)...)
			}
			for _, f := range findings {
				f.File, f.Line = s.Path, r.Origin.Line
				c.Report(f)
			}
		}
	}
}

func runsOurHook(n *settings.Node) bool {
	return n != nil && (n.Key == "command" && strings.Contains(n.Text, "toerail") || slices.ContainsFunc(n.Items, runsOurHook))
}

// faultsOf says why a rule does nothing. It is redundant if its list has what it meant.
func (j ruleJudge) faultsOf(r, meant listedRule, redundant bool) []Finding {
	faults := j.ruleFaults(r)
	if len(faults) == 0 {
		return nil
	}
	first, last := faults[0], faults[len(faults)-1]
	f := Finding{ID: first.id, Message: fmt.Sprintf("%s %q does nothing: %s", r.list, r.shown(), first.why), Fix: last.advice}
	if r.list == listAllow || redundant {
		f.Severity = report.Low
	}
	switch {
	case redundant:
		f.Fix, f.Repair = "remove it: "+meant.Text+" is there already", replaceRule(r.list, r.Text, "")
	case last.respelled == "":
	case r.list != listAllow:
		f.Fix, f.Repair = "write "+meant.Text, replaceRule(r.list, r.Text, meant.Text)
	case len(j.anyCode(meant)) > 0:
		f.Fix = "remove it"
	default: // to make an allow work is to widen, which is for a person to do
		f.Fix = "write " + meant.Text + ", or remove it"
	}
	return []Finding{f}
}

// effectsOf judges a rule by the calls that it decides.
func (j ruleJudge) effectsOf(r listedRule) []Finding {
	switch {
	case len(j.ruleFaults(r)) > 0:
		return nil
	case j.lockedOut(r.source):
		f := Finding{
			ID: idUnused, Fix: "ask your administrator to add it to the managed settings",
			Message: fmt.Sprintf("Claude Code drops %s %q: managed settings set allowManagedPermissionRulesOnly", r.list, r.shown()),
		}
		if r.list == listAllow {
			f.Severity = report.Low
		}
		return []Finding{f}
	case r.list == listDeny:
		return j.bypass(r)
	}
	if shadowed := j.shadow(r); shadowed != nil || r.list == listAsk {
		return shadowed
	}
	return j.anyCode(r)
}

func (x ruleIndex) shadow(r listedRule) []Finding {
	weakest := listDeny
	if r.list == listAllow {
		weakest = listAsk
	}
	samples := x.samplesOf(r)
	var by *settings.Rule
	for _, call := range slices.Backward(samples) {
		if by = x.stopper(call, weakest); by == nil {
			return nil
		}
	}
	if by == nil {
		return nil
	}
	return []Finding{{
		ID: "rule.shadowed", Fix: "remove it, or narrow " + by.Text + ": deny beats ask and ask beats allow, however specific",
		Message: fmt.Sprintf("%s %q never decides: %s at %s comes first", r.list, r.shown(), by.Text, by.Origin),
	}}
}

// respelling is another way to make a call that a rule denies.
type respelling struct {
	command  string
	expanded string // as the shell would expand it, for a guard that is kept from the disk
	plain    bool   // it is the very command that the rule seems to name
}

// respellingsOf lists the most ordinary first.
func respellingsOf(spec string) []respelling {
	const stand = "x"
	_, filled := commandsOf(spec)
	words := strings.Fields(strings.ReplaceAll(filled, filler, stand))
	if len(words) == 0 || strings.Trim(spec, "*: ") == "" {
		return nil
	}
	command := strings.Join(words, " ")
	var out []respelling
	add := func(parts ...[]string) {
		out = append(out, respelling{command: strings.Join(slices.Concat(parts...), " ")})
	}
	if strings.HasSuffix(spec, " *") && strings.Count(spec, "*") > 1 {
		out = append(out, respelling{command: strings.TrimSuffix(command, " "+stand), plain: spec[0] == '*'})
	}
	if option := leadingOption(words[0]); option != "" && len(words) > 1 && words[1] != stand && words[1][0] != '-' {
		add(words[:1], []string{option}, words[1:])
	}
	if i := slices.IndexFunc(words, func(word string) bool { return word[0] == '-' }); i > 0 {
		if flags := words[i]; words[0] == "rm" && len(flags) == 3 && flags[1] != '-' {
			add(words[:i], []string{"-" + flags[2:] + flags[1:2]}, words[i+1:])
		} else if i == len(words)-2 && words[i+1] == stand {
			add(words[:i], []string{stand, flags})
		}
	}
	add([]string{"sh -c '" + strings.ReplaceAll(command, "'", `'\''`) + "'"})
	return out
}

// leadingOption returns a harmless option that a program takes before its subcommand.
func leadingOption(program string) string {
	switch program {
	case "git", "make", "pnpm", "go":
		return "-C ."
	case "npm", "yarn":
		return "--silent"
	case "kubectl", "helm":
		return "-n default"
	case "terraform":
		return "-chdir=."
	case "docker", "aws":
		return "--debug"
	case "cargo", "uv", "pip":
		return "-q"
	}
	return ""
}

// readRespellings reach a denied file through a wildcard.
func (j ruleJudge) readRespellings(r listedRule) []respelling {
	samples := j.samplesOf(r)
	if j.sandboxed || j.osDenied[r.Text] || len(samples) == 0 { // then the kernel refuses the file
		return nil
	}
	path := samples[0].value
	if strings.HasSuffix(r.Spec, "/**") || strings.HasSuffix(r.Spec, "/") {
		path = filepath.Join(path, filler)
	}
	for _, anchor := range [][2]string{{j.Options.Workspace, ""}, {j.Options.Dirs.Home, "~/"}} {
		if rest, found := strings.CutPrefix(path, anchor[0]+string(filepath.Separator)); found {
			path = anchor[1] + filepath.ToSlash(rest)
			break
		}
	}
	name := []rune(strings.ReplaceAll(strings.ReplaceAll(filepath.ToSlash(path), filler, "x"), " ", `\ `))
	var out []respelling
	for i, letter := range slices.Backward(name) {
		if i == len(name)-1 || name[i+1] == '/' && letter != '~' {
			out = append(out, respelling{command: "cat " + string(name[:i]) + "?" + string(name[i+1:]), expanded: "cat " + string(name)})
		}
	}
	return out
}

// bypass shows a call that does what a deny names, and that no rule stops.
func (j ruleJudge) bypass(r listedRule) []Finding {
	var ways []respelling
	switch {
	case r.Text == "Edit" && j.stopper(pathCall("Write", filepath.Join(j.Options.Workspace, filler)), listAsk) == nil:
		return []Finding{{
			ID: "rule.bypassable", Message: `deny "Edit" leaves the Write tool, which replaces files`,
			Fix: "deny Write and NotebookEdit too",
		}}
	case r.Spec == "" || r.shown() != r.Text: // a respelled secret might not be masked
	case r.Tool == "Bash":
		ways = respellingsOf(r.Spec)
	case r.Tool == "Read":
		ways = j.readRespellings(r)
	}
	for _, way := range ways {
		if j.stopper(bashCall(way.command), listAsk) != nil {
			continue
		}
		f := Finding{
			ID: "rule.bypassable", Example: way.command, Fix: "toerail init --hook-only",
			Message: fmt.Sprintf("in Claude Code, deny %q does not stop `%s`", r.shown(), way.command),
		}
		call := effect.Tool{Kind: effect.Shell, Name: "Bash", Dir: j.Options.Workspace, Command: cmp.Or(way.expanded, way.command)}
		switch covered := j.guardFor(policyOf(r)).Judge(call).Level >= verdict.Ask; {
		case !covered:
			f.Message += ", nor does toerail's hook"
			f.Fix = "do not rely on the rule alone: start the agent with toerail run"
		case j.hooked:
			f.Severity, f.Message, f.Fix = report.Info, f.Message+"; toerail's hook does", "keep the hook installed"
		default:
			f.Message += "; toerail's hook would"
		}
		if way.plain && f.Severity != report.Info {
			f.Severity, f.Fix = report.Medium, "name the program, as in Bash(PROGRAM "+strings.TrimLeft(r.Spec, "* ")+"), and install the hook: toerail init --hook-only"
		}
		return []Finding{f}
	}
	return nil
}

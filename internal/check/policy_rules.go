package check

import (
	"fmt"
	"slices"
	"strings"

	"toerail/internal/report"
	"toerail/internal/settings"
)

// ruleJudge holds what is worked out once for all rules.
type ruleJudge struct {
	ruleIndex
	hooked, sandboxed bool
	osDenied          map[string]bool // the Read rules that a denyRead repeats
	bypassed          map[bypassKind]*bypassGroup
}

func judgeRules(c *Context) {
	_, enabled := c.setting("sandbox", "enabled")
	j := ruleJudge{ruleIndex: c.indexRules(), sandboxed: isOn(enabled), osDenied: map[string]bool{}, bypassed: map[bypassKind]*bypassGroup{}}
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
	j.reportBypasses()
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

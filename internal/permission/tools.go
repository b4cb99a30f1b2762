package permission

import (
	"cmp"
	"net/url"
	"strings"

	"toerail/internal/pattern"
	"toerail/internal/settings"
)

// promptFree are the tools that run unless a rule names them.
var promptFree = []string{
	"TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop", "ToolSearch", "EnterPlanMode",
	"CronCreate", "CronDelete", "CronList", "ListMcpResourcesTool", "ReadMcpResourceTool", "LSP", "SendMessage",
}

// byPattern returns the decision of the strictest list that has a matching rule.
func (e *Engine) byPattern(tool string, matches func(spec string) bool) (Decision, bool) {
	for _, answer := range [...]Answer{Deny, Ask, Allow} {
		if rule := firstRule(e.rules(answer, tool), func(r *settings.Rule) bool { return matches(r.Spec) }); rule != nil {
			return ruled(answer, rule), true
		}
	}
	return Decision{}, false
}

func (e *Engine) webFetch(c call) Decision {
	host := ""
	if address, err := url.Parse(strings.TrimSpace(c.params["url"])); err == nil {
		host = strings.ToLower(address.Hostname())
		if normal, err := pattern.NormalizeHost(host); err == nil {
			host = normal
		}
	}
	if d, found := e.byPattern(c.tool, func(spec string) bool { return matchDomain(spec, host) }); found {
		return d
	}
	return e.unlessAllowed(c.tool, "no rule allows this host")
}

// matchDomain reads domain:NAME. A leading "*." stands for one label or more;
// any other * stays within its label.
func matchDomain(spec, host string) bool {
	name, isDomain := strings.CutPrefix(spec, "domain:")
	if !isDomain || host == "" || name == "*" {
		return isDomain && host != ""
	}
	name, below := strings.CutPrefix(strings.TrimSuffix(name, "."), "*.")
	if !below && !strings.Contains(name, "*") {
		return strings.EqualFold(name, host)
	}
	for name != "" {
		i, j := strings.LastIndexByte(name, '.'), strings.LastIndexByte(host, '.')
		if host == "" || !matchStars(strings.ToLower(name[i+1:]), host[j+1:]) {
			return false
		}
		name, host = name[:max(i, 0)], host[:max(j, 0)]
	}
	return below == (host != "")
}

// agent heeds only denies, and those by exact name.
func (e *Engine) agent(c call) Decision {
	name := cmp.Or(c.params["subagent_type"], "general-purpose")
	if rule := firstRule(e.rules(Deny, c.tool), func(r *settings.Rule) bool { return r.Spec == name }); rule != nil {
		return ruled(Deny, rule)
	}
	return Decision{Answer: Allow, Reason: "subagents need no permission; their calls are judged one by one"}
}

// skill takes a name, or a prefix followed by " *" or ":*".
func (e *Engine) skill(c call) Decision {
	name := strings.TrimPrefix(c.params["skill"], "/")
	d, found := e.byPattern(c.tool, func(spec string) bool {
		spec = strings.TrimPrefix(spec, "/")
		if strings.HasSuffix(spec, " *") || strings.HasSuffix(spec, ":*") {
			return strings.HasPrefix(name, spec[:len(spec)-2])
		}
		return spec == name
	})
	if found {
		return d
	}
	return Decision{Answer: Allow, Reason: "a skill needs no permission, unless it grants itself tools or hooks"}
}

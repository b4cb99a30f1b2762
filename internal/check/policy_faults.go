package check

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"toerail/internal/pattern"
	"toerail/internal/settings"
)

// ruleFault is why a rule does not do what it says.
type ruleFault struct {
	id, why   string
	respelled string // what was meant, if that is plain
	advice    string // else what to do
}

const (
	idMalformed = "rule.malformed"
	idUnused    = "rule.never-consulted"
	idAnchor    = "rule.anchor"
)

// toolNames are the tools that rules are usually written for. Claude Code gains
// others, so only a near miss of one of these is a fault.
var toolNames = []string{"Bash", "Read", "Edit", "Write", "Glob", "Grep", "WebFetch", "WebSearch", "NotebookEdit", "MultiEdit", "Agent", "Task", "Skill", "PowerShell", "Monitor"}

// systemFolders are found at the top of a disk, and seldom at the top of a project.
var systemFolders = []string{"home", "Users", "root", "etc", "var", "tmp", "usr", "opt", "mnt", "media", "srv", "proc", "sys", "dev", "run", "private", "Volumes", "Library", "System", "Applications"}

// claudeFolders are what a rule may mean in Claude Code's own folder before it exists.
var claudeFolders = []string{"settings.json", ".credentials.json", "CLAUDE.md", "agents", "commands", "hooks", "skills", "plugins", "projects", "plans", "rules"}

// ruleFaults follows a rule through its respellings until one is sound.
func (c *Context) ruleFaults(r listedRule) []ruleFault {
	const mostFaults = 6
	var faults []ruleFault
	for range mostFaults {
		fault := c.firstFault(r)
		if fault.id == "" {
			break
		}
		if faults = append(faults, fault); fault.respelled == "" {
			break
		}
		r.Rule = settings.ParseRule(fault.respelled)
	}
	return faults
}

// meant returns a rule as its fix would spell it. The other checks judge that
// spelling, so that following a fix brings no new finding.
func (c *Context) meant(r listedRule) listedRule {
	if faults := c.ruleFaults(r); len(faults) > 0 && faults[len(faults)-1].respelled != "" {
		origin := r.Origin
		r.Rule = settings.ParseRule(faults[len(faults)-1].respelled)
		r.Origin = origin
	}
	return r
}

func (c *Context) firstFault(r listedRule) ruleFault {
	if r.Tool == "" {
		return malformed(r.Text)
	}
	as := func(tool, why string) ruleFault {
		return ruleFault{id: idUnused, why: why, respelled: tool + r.Text[len(r.Tool):]}
	}
	switch tool := toolMeant(r.Tool); {
	case tool != "" && tool != r.Tool:
		return as(tool, "there is no tool "+r.Tool)
	case r.Spec == "" || r.Spec == "*":
		return ruleFault{}
	case strings.HasPrefix(r.Tool, "mcp__") && r.list == listAllow, strings.HasPrefix(r.Tool, "mcp__") && !strings.Contains(r.Spec, ":"):
		return ruleFault{id: idUnused, why: "an MCP rule takes no pattern", advice: "name the tool: mcp__server__tool"}
	}
	switch r.Tool {
	case "Write", "MultiEdit", "NotebookEdit":
		if r.Tool == "Write" && r.list == listDeny && r.source.Format != settings.Claude {
			return c.pathFault(r) // the boundary takes it
		}
		return as("Edit", "only Edit rules are consulted for a path that is written")
	case "Glob", "Grep":
		return as("Read", "only Read rules are consulted for a path that is searched")
	case "Read", "Edit":
		return c.pathFault(r)
	case "WebFetch":
		return hostFault(r.Spec)
	case "Bash":
		return commandFault(r)
	case "Agent", "Task":
		if r.list == listAsk {
			return ruleFault{id: idUnused, why: "Claude Code never asks before a subagent starts", advice: "move it to deny, or remove it"}
		} else if strings.Contains(r.Spec, "*") && !strings.Contains(r.Spec, ":") {
			return ruleFault{id: idUnused, why: "subagents' names take no wildcards", advice: "name each subagent"}
		}
	}
	return ruleFault{}
}

// toolMeant returns the tool that a name is, or is a slip for, or "".
func toolMeant(name string) string {
	switch {
	case slices.Contains(toolNames, name):
		return name
	case strings.EqualFold(name, "Shell"):
		return "Bash"
	case strings.EqualFold(name, "Fetch"):
		return "WebFetch"
	case len(name) > 20 || strings.Contains(name, "*"):
		return ""
	}
	for _, tool := range toolNames {
		if levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(tool)) <= 1 {
			return tool
		}
	}
	return ""
}

func malformed(text string) ruleFault {
	fault := ruleFault{id: idMalformed, why: "it is not Tool or Tool(pattern)", advice: "write it like Bash(npm test *) or Read(.env), or remove it"}
	name, spec, opened := strings.Cut(strings.TrimSpace(text), "(")
	name = strings.TrimSpace(name)
	if tool := toolMeant(name); tool != "" && (opened || strings.EqualFold(tool, name)) {
		name = tool
	}
	if opened && !strings.Contains(spec, ")") {
		spec += ")"
	}
	if opened {
		name += "(" + spec
	}
	if settings.ParseRule(name).Tool != "" {
		fault.respelled = name
	}
	return fault
}

func hostFault(spec string) ruleFault {
	name, prefixed := strings.CutPrefix(spec, "domain:")
	if _, err := pattern.ParseHost(name); prefixed && (err == nil || !strings.Contains(name, "/")) {
		return ruleFault{}
	}
	fault := ruleFault{id: idUnused, why: "WebFetch rules match a host, written as domain:HOST", advice: "write it like WebFetch(domain:example.com)"}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "https://"), "http://")
	// With a path, the whole host would be more than was meant.
	if host, err := pattern.ParseHost(strings.TrimRight(name, "/*")); err == nil {
		fault.respelled = "WebFetch(domain:" + host.String() + ")"
	}
	return fault
}

func commandFault(r listedRule) ruleFault {
	prefix, legacy := strings.CutSuffix(r.Spec, ":*")
	switch {
	case strings.HasPrefix(r.Spec, "command:") && prefix != "command":
		return ruleFault{id: idUnused, why: "a command is not matched as a parameter", respelled: "Bash(" + strings.TrimSpace(r.Spec[len("command:"):]) + ")"}
	case strings.Contains(r.Spec, "\u00a0"):
		return ruleFault{id: idUnused, why: "it has a no-break space, which no command has", respelled: strings.ReplaceAll(r.Text, "\u00a0", " ")}
	case legacy && (strings.HasPrefix(prefix, "*") || strings.Contains(prefix, " * ")): // a last * may well be a shell's glob
		return ruleFault{id: idUnused, why: "before a final :* every other * is a plain character", respelled: "Bash(" + strings.TrimSuffix(prefix, "*") + "*)"}
	case r.list != listAllow && (strings.Contains(r.Spec, " > ") || strings.Contains(r.Spec, " >> ") || strings.HasPrefix(r.Spec, "> ")):
		return ruleFault{id: idUnused, why: "redirections are taken out before a command is matched", advice: "protect the file with an Edit rule"}
	}
	return ruleFault{}
}

func (c *Context) pathFault(r listedRule) ruleFault {
	as := func(spec string) string { return r.Tool + "(" + spec + ")" }
	for _, variable := range []string{"$HOME/", "${HOME}/"} {
		if rest, found := strings.CutPrefix(r.Spec, variable); found {
			return ruleFault{id: idUnused, why: "variables are not expanded", respelled: as("~/" + rest)}
		}
	}
	_, choices, _ := strings.Cut(r.Spec, "{")
	choices, _, closed := strings.Cut(choices, "}")
	claude := r.source.Format == settings.Claude
	switch _, err := c.rulePath(r); {
	case err != nil:
		return ruleFault{id: idMalformed, why: err.Error(), advice: "correct the path"}
	case strings.HasPrefix(r.Spec, "$"):
		return ruleFault{id: idUnused, why: "variables are not expanded", advice: "start with ~/ for home, / for the project or // for the root"}
	case claude && closed && strings.Contains(choices, ","):
		return ruleFault{id: idUnused, why: "{a,b} is no choice in a path rule", advice: "write one rule for each"}
	case claude && slices.Contains(strings.Split(r.Spec, "/"), ".."):
		return ruleFault{id: idUnused, why: "a path with .. matches nothing", advice: "write the path from ~/ or //"}
	case !strings.HasPrefix(r.Spec, "/") || strings.HasPrefix(r.Spec, "//"):
		return ruleFault{}
	}
	first, _, _ := strings.Cut(r.Spec[1:], "/")
	if _, err := os.Lstat(filepath.Join(r.source.RuleRoot, first)); err == nil {
		return ruleFault{}
	}
	why := fmt.Sprintf("a single / starts from %s, which has no %s", r.source.RuleRoot, first)
	switch {
	case slices.Contains(systemFolders, first), strings.HasPrefix(r.Spec, filepath.ToSlash(c.Options.Workspace)+"/"):
		return ruleFault{id: idAnchor, why: why, respelled: as("/" + r.Spec)}
	case claude && r.source.Scope == settings.User && !slices.Contains(claudeFolders, first) && !strings.ContainsAny(first, "*?["):
		return ruleFault{id: idAnchor, why: why, advice: "write " + as("."+r.Spec) + " for the project's, or " + as("/"+r.Spec) + " for the root's"}
	}
	return ruleFault{}
}

package opencode

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
	"toerail/internal/effect"
	"toerail/internal/guard"
	"toerail/internal/verdict"
	"toerail/internal/xdg"
)

// OpenCode has plugins in place of hooks, so the other end is toerail's own
// plugin, which can throw an error but cannot prompt.
func dialect() agent.Dialect {
	return agent.Dialect{
		MCP:   guard.MCPNames{Separator: "_"},
		Tool:  Tool,
		Read:  readCall,
		Reply: agent.Reply{Encode: reply, Note: note},
	}
}

func readCall(payload agent.Object, env xdg.Env) (agent.Call, error) {
	tool, err := Tool(payload.Text("tool"), payload["args"], payload.Text("cwd"))
	return agent.Call{Tool: tool, Session: payload.Text("sessionID"), Project: payload.Text("cwd")}.InUsersShell(env), err
}

func note(_, message string) agent.Object { return reply(verdict.Warn, message) }

func reply(level verdict.Level, message string) agent.Object {
	return agent.Object{"decision": agent.Quote(level.String()), "reason": agent.Quote(message)}
}

// Tool translates a call of one of OpenCode's tools.
func Tool(name string, input jsontext.Value, cwd string) (effect.Tool, error) {
	keys := agent.Keys{
		Command: []string{"command"},
		Dir:     []string{"workdir"},
		Path:    []string{"filePath", "path"},
		Content: []string{"content", "newString"},
		Old:     []string{"oldString"},
		Glob:    []string{"include"},
		URL:     []string{"url"},
	}
	var kind effect.ToolKind
	switch name {
	case "bash", "shell":
		kind = effect.Shell
	case "read":
		kind = effect.ReadFile
	case "write":
		kind = effect.WriteFile
	case "edit", "multiedit":
		kind = effect.EditFile
	case "apply_patch", "patch":
		kind = effect.Patch
	case "grep":
		kind = effect.Search
	case "webfetch":
		kind = effect.Fetch
	}
	tool, err := keys.Tool(kind, name, input, cwd)
	tool.Unsure = kind == effect.Shell && agent.OnWindows(cmp.Or(cwd, tool.Dir)) // "bash" is PowerShell, Git Bash or cmd there
	return tool, err
}

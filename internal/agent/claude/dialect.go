package claude

import (
	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
	"toerail/internal/agent/cursor"
	"toerail/internal/effect"
	"toerail/internal/guard"
	"toerail/internal/xdg"
)

func dialect() agent.Dialect {
	return agent.Dialect{
		MCP:  guard.MCPNames{Prefix: "mcp__", Separator: "__"},
		Tool: Tool, Read: readCall, Reply: agent.Reply{Prompts: true, Encode: agent.PreToolUse, Note: agent.AddContext},
	}
}

func readCall(payload agent.Object, env xdg.Env) (agent.Call, error) {
	if payload["cursor_version"] != nil { // Cursor runs Claude Code's hooks, with its own payload
		other := cursor.Agent()
		call, err := other.Dialect.Read(payload, env)
		call.Sender = &other
		return call, err
	}
	call, err := agent.ReadCall(payload, Tool)
	if payload["timestamp"] != nil && call.Tool.Kind == effect.Shell { // Copilot CLI, which has no Bash of its own on Windows
		call.Tool.Unsure = agent.OnWindows(call.Tool.Dir)
	}
	call.Project = env.Get("CLAUDE_PROJECT_DIR")
	return call, err
}

// Tool translates a call of one of Claude Code's tools. It also knows the
// arguments that Copilot CLI sends to a hook written for Claude Code.
func Tool(name string, input jsontext.Value, cwd string) (effect.Tool, error) {
	keys := agent.Keys{
		Command: []string{"command"},
		Path:    []string{"file_path", "notebook_path", "path"},
		Content: []string{"content", "new_string", "new_source", "file_text", "new_str"},
		Old:     []string{"old_string", "old_str"},
		Glob:    []string{"glob"},
		URL:     []string{"url"},
	}
	var kind effect.ToolKind
	switch name {
	case "Bash":
		kind = effect.Shell
	case "Monitor":
		if agent.Arguments(input)["command"] != nil { // it may watch a socket instead
			kind = effect.Shell
		}
	case "PowerShell":
		kind = effect.PowerShell
	case "Read", "NotebookRead":
		kind = effect.ReadFile
	case "Write":
		kind = effect.WriteFile
	case "Edit", "MultiEdit", "NotebookEdit":
		kind = effect.EditFile
	case "Grep":
		kind, keys.Path = effect.Search, []string{"path"}
	case "WebFetch":
		kind = effect.Fetch
	}
	tool, err := keys.Tool(kind, name, input, cwd)
	// On Windows its Bash is Git Bash, but Monitor names no shell.
	tool.Unsure = kind == effect.Shell && name == "Monitor" && agent.OnWindows(cwd)
	tool.Names = kind == effect.Search && agent.ShowsOnlyNames(input)
	return tool, err
}

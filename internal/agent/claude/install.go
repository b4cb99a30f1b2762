package claude

import (
	"fmt"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
)

// Installer describes Claude Code's hook. It is a shell command rather than a
// program with "args": older clients, Copilot and Cursor read these files too,
// and would run the program without its arguments.
func Installer() agent.Installer {
	return agent.Installer{
		Name: "claude", Title: "Claude Code",
		Dir:  func(r agent.Run) string { return r.Dir("CLAUDE_CONFIG_DIR", filepath.Join(r.Dirs.Home, ".claude")) },
		File: "settings.json", Local: filepath.Join(".claude", "settings.local.json"), Event: "PreToolUse",
		After: []string{"PostToolUse", "PostToolUseFailure"},
		Entry: func(binary string) jsontext.Value {
			return fmt.Appendf(nil, `{"matcher":"*","hooks":[{"type":"command","command":%s,"timeout":%d,"onFailure":"block"}]}`,
				agent.Quote(agent.HookCommand(binary, "claude")), agent.HookTimeout)
		},
	}
}

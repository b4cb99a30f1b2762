package codex

import (
	"fmt"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"

	"toerail/internal/agent"
)

// Installer describes Codex's hook.
func Installer() agent.Installer {
	return agent.Installer{
		Name: "codex", Title: "Codex",
		Dir:  func(r agent.Run) string { return r.Dir("CODEX_HOME", filepath.Join(r.Dirs.Home, ".codex")) },
		File: "hooks.json", Event: "PreToolUse", After: []string{"PostToolUse"}, NoBOM: true, Off: hooksOff,
		Step: "start codex and approve the hook under /hooks: until then Codex skips it, silently",
		Entry: func(binary string) jsontext.Value {
			command := agent.OwnShellHookCommand(binary, "codex") + agent.FailClosed() // after any other failure, Codex runs the call
			return fmt.Appendf(nil, `{"matcher":".*","hooks":[{"type":"command","command":%s,"timeout":%d}]}`,
				agent.Quote(command), agent.HookTimeout)
		},
	}
}

func hooksOff(r agent.Run) string {
	path := filepath.Join(Installer().Dir(r), "config.toml")
	content, _ := agent.ReadConfig(path) // Codex reports a broken file
	var user struct{ Features struct{ Hooks bool } }
	user.Features.Hooks = true
	if toml.Unmarshal(content, &user) == nil && !user.Features.Hooks {
		return "features.hooks in " + path
	}
	return ""
}

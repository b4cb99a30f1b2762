package cursor

import (
	"fmt"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
)

// Installer describes Cursor's hook.
func Installer() agent.Installer {
	return agent.Installer{
		Name: "cursor", Title: "Cursor",
		Dir:  func(r agent.Run) string { return filepath.Join(r.Dirs.Home, ".cursor") },
		File: "hooks.json", Event: "preToolUse", After: []string{"postToolUse"}, Versioned: true, NoLinks: true,
		Entry: func(binary string) jsontext.Value {
			return fmt.Appendf(nil, `{"command":%s,"timeout":%d,"failClosed":true}`,
				agent.Quote(agent.HookCommand(binary, "cursor")), agent.HookTimeout)
		},
	}
}

package copilot

import (
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
)

// Installer describes Copilot CLI's hook, which gets a file of its own.
func Installer() agent.Installer {
	return agent.Installer{
		Name: "copilot", Title: "Copilot CLI",
		Dir:  func(r agent.Run) string { return r.Dir("COPILOT_HOME", filepath.Join(r.Dirs.Home, ".copilot")) },
		File: filepath.Join("hooks", "toerail.json"), Event: "preToolUse", After: []string{"postToolUse", "postToolUseFailure"}, Versioned: true,
		Local: filepath.Join(".github", "hooks", "toerail.local.json"), Off: hooksOff,
		Entry: func(binary string) jsontext.Value {
			entry := fmt.Appendf(nil, `{"type":"command","bash":%s`, agent.Quote(agent.HookCommand(binary, "copilot")))
			if runtime.GOOS == "windows" {
				entry = fmt.Appendf(entry, `,"powershell":%s`, agent.Quote(agent.PowerShellHookCommand(binary, "copilot")))
			}
			return fmt.Appendf(entry, `,"timeoutSec":%d}`, agent.HookTimeout)
		},
	}
}

func hooksOff(r agent.Run) string {
	path := filepath.Join(Installer().Dir(r), "settings.json")
	if user, _ := agent.ReadObject(path); user["disableAllHooks"].Kind() == 't' {
		return "disableAllHooks in " + path
	}
	return ""
}

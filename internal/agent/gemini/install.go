package gemini

import (
	"fmt"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
)

// Installer describes Gemini CLI's hook.
func Installer() agent.Installer {
	return agent.Installer{
		Name: "gemini", Title: "Gemini CLI",
		Dir:  func(r agent.Run) string { return filepath.Join(r.Dir("GEMINI_CLI_HOME", r.Dirs.Home), ".gemini") },
		File: settingsName, Event: "BeforeTool", After: []string{"AfterTool"}, Comments: true, NoBOM: true, Off: hooksOff,
		Entry: func(binary string) jsontext.Value {
			const milliseconds = agent.HookTimeout * 1000
			return fmt.Appendf(nil, `{"matcher":".*","hooks":[{"type":"command","command":%s,"timeout":%d}]}`,
				agent.Quote(agent.OwnShellHookCommand(binary, "gemini")), milliseconds)
		},
	}
}

func hooksOff(r agent.Run) string {
	path := Installer().Path(r)
	if user, _ := agent.ReadObject(path); user.Object("hooksConfig")["enabled"].Kind() == 'f' {
		return "hooksConfig.enabled in " + path
	}
	return ""
}

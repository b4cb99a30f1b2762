package all

import (
	"toerail/internal/agent"
	"toerail/internal/agent/claude"
	"toerail/internal/agent/codex"
	"toerail/internal/agent/copilot"
	"toerail/internal/agent/cursor"
	"toerail/internal/agent/gemini"
	"toerail/internal/agent/opencode"
)

// Installers returns how the hook is installed in every known agent.
func Installers() []agent.Installer {
	return []agent.Installer{claude.Installer(), codex.Installer(), gemini.Installer(), copilot.Installer(), opencode.Installer(), cursor.Installer()}
}

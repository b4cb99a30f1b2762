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

// Sources returns the reader of every known agent's history. Claude Code's
// comes last, as other agents' rows resemble its own.
func Sources() []agent.Source {
	return []agent.Source{codex.Source(), gemini.Source(), copilot.Source(), opencode.Source(), cursor.Source(), claude.Source()}
}

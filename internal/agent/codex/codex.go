// Package codex runs codex inside the boundary.
package codex

import "toerail/internal/agent"

// Agent describes the agent.
func Agent() agent.Agent {
	return agent.Agent{Name: "codex", Programs: []string{"codex"}, Prepare: prepare}
}

func prepare(r agent.Run) (agent.Launch, error) { return agent.Launch{Argv: r.Argv}, nil }

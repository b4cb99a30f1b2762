// Package copilot runs copilot inside the boundary.
package copilot

import "toerail/internal/agent"

// Agent describes the agent.
func Agent() agent.Agent {
	return agent.Agent{Name: "copilot", Programs: []string{"copilot"}, Prepare: prepare}
}

func prepare(r agent.Run) (agent.Launch, error) { return agent.Launch{Argv: r.Argv}, nil }

// Package opencode runs opencode inside the boundary.
package opencode

import "toerail/internal/agent"

// Agent describes the agent.
func Agent() agent.Agent {
	return agent.Agent{Name: "opencode", Programs: []string{"opencode"}, Prepare: prepare}
}

func prepare(r agent.Run) (agent.Launch, error) { return agent.Launch{Argv: r.Argv}, nil }

// Package cursor runs cursor inside the boundary.
package cursor

import "toerail/internal/agent"

// Agent describes the agent.
func Agent() agent.Agent {
	return agent.Agent{Name: "cursor", Programs: []string{"cursor-agent"}, Prepare: prepare}
}

func prepare(r agent.Run) (agent.Launch, error) { return agent.Launch{Argv: r.Argv}, nil }

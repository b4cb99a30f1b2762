// Package all lists the agents that toerail knows.
package all

import (
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/agent"
)

// Agents returns every known agent.
func Agents() []agent.Agent {
	return []agent.Agent{}
}

// ByProgram returns the agent that a command line starts.
func ByProgram(argv []string) (agent.Agent, bool) {
	if len(argv) == 0 {
		return agent.Agent{}, false
	}
	for _, a := range Agents() {
		if slices.Contains(a.Programs, strings.TrimSuffix(filepath.Base(argv[0]), ".exe")) {
			return a, true
		}
	}
	return agent.Agent{}, false
}

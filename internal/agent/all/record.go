package all

import "toerail/internal/agent"

// Sources returns the reader of every known agent's history.
func Sources() []agent.Source {
	return []agent.Source{}
}

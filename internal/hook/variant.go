package hook

import "toerail/internal/agent"

// The flags that may follow `toerail hook NAME`.
const (
	ManagedFlag = "--managed"
	PluginFlag  = "--plugin"
)

// Variant returns what stands in for Main under a flag, or nil.
func Variant(flag string) func(agent.Agent) int {
	switch flag {
	case ManagedFlag, PluginFlag:
		return Main
	}
	return nil
}

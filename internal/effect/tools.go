package effect

import "toerail/internal/shell"

// useTool is Run for the tools that are not a shell.
func (a *Analysis) useTool(*shell.Call, Tool) string { return "" }

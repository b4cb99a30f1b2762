package effect

import "toerail/internal/shell"

// otherProgram is any program that the catalogue does not know.
func otherProgram(a *Analysis, _ *shell.Call) string { return a.Holes.Derived() }

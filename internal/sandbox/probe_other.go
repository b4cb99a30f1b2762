//go:build !linux && !darwin

package sandbox

// Probe reports that this system has no boundary.
func Probe() Features { return Features{Missing: noBoundary()} }

// Run refuses: a command never runs with less than it was promised.
func (*Box) Run(Job) (int, error) { return ExitSetup, noBoundary() }

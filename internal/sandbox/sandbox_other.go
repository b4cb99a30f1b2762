//go:build !linux

package sandbox

import (
	"os"
	"runtime"

	"toerail/internal/verdict"
)

// Box is a boundary that waits for its job.
type Box struct{}

// Start refuses nothing by itself: Run reports that this system has no boundary.
func Start() *Box { return &Box{} }

// Close releases the box.
func (*Box) Close() {}

// Run refuses: a command never runs with less than it was promised.
func (*Box) Run(Job) (int, error) {
	return ExitSetup, noBoundary()
}

func noBoundary() *verdict.Problem {
	return &verdict.Problem{What: "there is no boundary for " + runtime.GOOS, Remedy: "use Linux or WSL2"}
}

// Init is never started on this system.
func Init([]string) int { return ExitSetup }

// HostSockets lists nothing on this system.
func HostSockets(bool) []string { return nil }

// Front refuses, as Run does.
func Front(string, []string, *os.File) (int, bool, error) { return ExitSetup, false, noBoundary() }

// Unprivileged is never reached on this system.
func Unprivileged([]string) error { return noBoundary() }

// Behind is never reached on this system.
func Behind(string) error { return noBoundary() }

//go:build !linux

package sandbox

import (
	"os"
	"runtime"

	"toerail/internal/verdict"
)

// Box is a boundary that waits for its job.
type Box struct{}

// Start has nothing to prepare on this system.
func Start() *Box { return &Box{} }

// Close releases the box.
func (*Box) Close() {}

func noBoundary() *verdict.Problem {
	switch runtime.GOOS {
	case "darwin":
		return &verdict.Problem{What: "this needs Linux", Remedy: "on macOS, run without --draft and --vm"}
	case "windows":
		return &verdict.Problem{What: "there is no boundary for Windows itself", Remedy: "run `wsl --install`, and use toerail's Linux build inside WSL2"}
	}
	return &verdict.Problem{What: "there is no boundary for " + runtime.GOOS, Remedy: "use Linux or macOS"}
}

// Init is never started on this system.
func Init([]string) int { return ExitSetup }

// HostSockets lists nothing on this system.
func HostSockets(bool) []string { return nil }

// Front refuses: drafts need Linux.
func Front(string, []string, *os.File) (int, bool, error) { return ExitSetup, false, noBoundary() }

// Unprivileged is never reached on this system.
func Unprivileged([]string) error { return noBoundary() }

// Behind is never reached on this system.
func Behind(string) error { return noBoundary() }

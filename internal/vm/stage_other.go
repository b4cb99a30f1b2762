//go:build !linux

package vm

import (
	"os"

	"toerail/internal/report"
	"toerail/internal/sandbox"
)

// Stage refuses: both stages are Linux programs.
func Stage([]string) int {
	report.Say(os.Stderr, "a virtual machine needs Linux")
	return sandbox.ExitSetup
}

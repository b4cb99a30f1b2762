//go:build !linux

package sandbox

// Probe reports that this system has no boundary.
func Probe() Features { return Features{Missing: noBoundary()} }

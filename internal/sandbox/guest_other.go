//go:build !linux

package sandbox

import "toerail/internal/settings"

// GuestRoutes refuses: a guest needs Linux.
func GuestRoutes(settings.Network) ([]byte, error) { return nil, noBoundary() }

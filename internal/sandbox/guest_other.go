//go:build !linux

package sandbox

import "toerail/internal/settings"

// GuestRoutes refuses, as Run does.
func GuestRoutes(settings.Network) ([]byte, error) { return nil, noBoundary() }

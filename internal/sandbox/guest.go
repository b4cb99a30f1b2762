package sandbox

import "toerail/internal/settings"

// GuestSockets lists where the host's Unix sockets lie that a policy opens.
func GuestSockets(rules settings.Sandbox) []string {
	var paths []string
	if rules.AllUnixSockets {
		paths = HostSockets(true)
	}
	for _, rule := range rules.UnixSockets {
		paths = append(paths, rule.Path.Base)
	}
	return paths
}

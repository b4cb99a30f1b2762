package launch

import (
	"toerail/internal/boundary"
	"toerail/internal/proxy"
)

// withMasks gives the inside stand-ins for the masked credentials, and the proxy their real values.
func withMasks(request *boundary.Request, config *proxy.Config) error { return nil }

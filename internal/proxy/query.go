package proxy

import (
	"net/netip"

	"toerail/internal/settings"
)

// Query tells what the lists say of a normalised host and a port: the rule that
// allows it, or else the refusal. It uses no network, so it cannot know that an
// allowed name leads to a special address, or that an address is this machine's.
func Query(network settings.Network, host string, port uint16) (*settings.HostRule, *Refusal) {
	p, t := policy(network), target{host, port}
	if refusal := p.check(t); refusal != nil {
		return nil, refusal
	}
	var addrs []netip.Addr
	if host == localhost {
		addrs = Loopbacks()
	} else if addr := t.addr(); addr.IsValid() {
		addrs = append(addrs, addr)
	}
	if len(addrs) > 0 {
		if _, refusal := p.sift(t, addrs, nil); refusal != nil {
			return nil, refusal
		}
	}
	return p.allowing(t), nil
}

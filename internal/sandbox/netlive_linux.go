package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"toerail/internal/proxy"
	"toerail/internal/settings"
)

const maxSpecSize = 128 << 10

// takeUpdates returns the supervisor's end of a socket over which pid 1 is told
// what a changed policy needs of the namespace, and answers once that is in place.
func takeUpdates(state netState) (*os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, fmt.Errorf("making a socket for updates: %w", err)
	}
	go func() {
		orders := os.NewFile(uintptr(pair[0]), "updates")
		defer orders.Close()
		for buffer := make([]byte, maxSpecSize); ; {
			n, err := orders.Read(buffer)
			if err != nil {
				return
			}
			var spec netSpec
			if json.Unmarshal(buffer[:n], &spec) == nil && state.NoRedirect == "" {
				if !state.IPv6 {
					spec = spec.withoutIPv6()
				}
				_ = reroute(spec, state.GateFiles > 0) // without it the hosts are still reached through the proxy variables
			}
			_, _ = orders.WriteString("+")
		}
	}()
	return os.NewFile(uintptr(pair[1]), "updates"), nil
}

// reroute leaves old routes in place: they lead only to the proxy, which decides.
func reroute(spec netSpec, gated bool) error {
	routing, err := netlink.Dial(unix.NETLINK_ROUTE, nil)
	if err != nil {
		return err
	}
	defer routing.Close()
	for _, route := range spec.Routes {
		if err := addLocalRoute(routing, route); err != nil && !errors.Is(err, unix.EEXIST) {
			return err
		}
	}
	return redirect(spec, gated)
}

// sendUpdates has the namespace follow the proxy's policy, and returns the connection to close.
func sendUpdates(p *proxy.Proxy, file *os.File) (net.Conn, error) {
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, fmt.Errorf("following the policy: %w", err)
	}
	p.Follow(func(network settings.Network) {
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		if order, err := json.Marshal(newNetSpec(network)); err == nil {
			_, _ = conn.Write(order) // it fails only once the boundary has ended
			_, _ = conn.Read(make([]byte, 1))
		}
	})
	return conn, nil
}

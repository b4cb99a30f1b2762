package sandbox

import (
	"context"
	"encoding/binary"
	"net"
	"net/netip"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"

	"toerail/internal/proxy"
)

// ServeContainerNetwork extends ServeGuestNetwork to the containers on a
// virtual machine's bridges. It gives leave their connections to the outside.
func ServeContainerNetwork(routes []byte, leave func(client net.Conn, to netip.AddrPort)) error {
	var spec netSpec
	if len(routes) > 0 {
		if err := json.Unmarshal(routes, &spec); err != nil {
			return err
		}
	}
	// A redirect leads to the bridge's own address, and bridges come and go.
	listener, err := net.ListenTCP("tcp4", nil)
	if err != nil {
		return err
	}
	port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
	go proxy.Accept(context.Background(), listener, func(client net.Conn) {
		to := intendedDestination(client.(*net.TCPConn))
		if !isOwnAddress(to.Addr()) {
			leave(client, to)
			return
		}
		if to.Port() != port {
			if server := DialGuest(to); server != nil {
				proxy.Relay(context.Background(), client, server)
				return
			}
		}
		proxy.Reset(client)
	})
	return redirectContainers(append(spec.withoutIPv6().Routes, proxy.Gateway().Masked()), port)
}

func isOwnAddress(addr netip.Addr) bool {
	own, _ := net.InterfaceAddrs() // without them, the proxy decides
	return addr.IsLoopback() || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(addr.AsSlice())
	})
}

func redirectContainers(outside []netip.Prefix, port uint16) error {
	conn, err := nftables.New(nftables.AsLasting())
	if err != nil {
		return err
	}
	defer func() { go conn.CloseLasting() }() //nolint:errcheck // as in redirect
	table := conn.AddTable(&nftables.Table{Name: "toerail-containers", Family: nftables.TableFamilyIPv4})
	chain := func(name string, kind nftables.ChainType, hook *nftables.ChainHook, at *nftables.ChainPriority) func(...[]expr.Any) error {
		added := conn.AddChain(&nftables.Chain{Name: name, Table: table, Type: kind, Hooknum: hook, Priority: at})
		return func(parts ...[]expr.Any) error {
			conn.AddRule(&nftables.Rule{Table: table, Chain: added, Exprs: slices.Concat(parts...)})
			return conn.Flush()
		}
	}
	bridged := func(side expr.MetaKey) []expr.Any {
		return compare(&expr.Meta{Key: side, Register: 1}, expr.CmpOpNeq, binary.NativeEndian.AppendUint32(nil, loopbackIndex))
	}
	// What the guest sends to a container must escape the guest's own redirect.
	err = chain("output", nftables.ChainTypeFilter, nftables.ChainHookOutput, nftables.ChainPriorityRaw)(bridged(expr.MetaKeyOIF), []expr.Any{
		&expr.Immediate{Register: 1, Data: binary.NativeEndian.AppendUint32(nil, stayInside)},
		&expr.Meta{Key: expr.MetaKeyPRIORITY, SourceRegister: true, Register: 1},
	})
	// Networks stay apart. Turning forwarding off would do that too, but an
	// address without a route would then hang rather than fail.
	if err == nil {
		err = chain("forward", nftables.ChainTypeFilter, nftables.ChainHookForward, nftables.ChainPriorityFilter)(
			[]expr.Any{&expr.Verdict{Kind: expr.VerdictDrop}})
	}
	arriving := chain("prerouting", nftables.ChainTypeNAT, nftables.ChainHookPrerouting, nftables.ChainPriorityNATDest)
	for _, to := range outside {
		if err != nil {
			break
		}
		var address []expr.Any
		if to.Bits() > 0 {
			address = destination(expr.CmpOpEq, to.Addr(), to.Bits()/8)
		}
		tcp := compare(&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1}, expr.CmpOpEq, []byte{unix.IPPROTO_TCP})
		err = arriving(tcp, bridged(expr.MetaKeyIIF), address, []expr.Any{
			&expr.Immediate{Register: 1, Data: binary.BigEndian.AppendUint16(nil, port)}, &expr.Redir{RegisterProtoMin: 1},
		})
	}
	return err
}

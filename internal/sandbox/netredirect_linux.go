package sandbox

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"

	"toerail/internal/proxy"
)

// stayInside is the socket priority that exempts the supervisor's own
// connections from the redirect. Unlike a mark it takes no privilege to set,
// and a program that copies it only gives up its way out.
const stayInside = 5

// redirect sends TCP for allowed hosts, on any port, to the proxy's listener.
func redirect(spec netSpec) error {
	conn, err := nftables.New(nftables.AsLasting())
	if err != nil {
		return err
	}
	// On some kernels closing waits for an RCU grace period.
	defer func() { go conn.CloseLasting() }() //nolint:errcheck // the rules are in place, or have failed
	// Rules are flushed in batches whose replies fit the socket's buffer.
	const batch = 32
	for _, ipv6 := range []bool{false, true} {
		rules := redirectRules(spec, ipv6)
		if len(rules) == 0 {
			continue
		}
		table := &nftables.Table{Name: "toerail", Family: nftables.TableFamilyIPv4}
		if ipv6 {
			table.Family = nftables.TableFamilyIPv6
		}
		chain := conn.AddChain(&nftables.Chain{
			Name: "output", Table: conn.AddTable(table),
			Type: nftables.ChainTypeNAT, Hooknum: nftables.ChainHookOutput, Priority: nftables.ChainPriorityNATDest,
		})
		for i, rule := range rules {
			conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: rule})
			if i%batch == batch-1 {
				if err := conn.Flush(); err != nil {
					return err
				}
			}
		}
	}
	return conn.Flush()
}

// redirectRules returns the rules of one address family.
func redirectRules(spec netSpec, ipv6 bool) [][]expr.Any {
	var rules [][]expr.Any
	add := func(matches ...[]expr.Any) {
		rules = append(rules, slices.Concat(
			compare(&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1}, expr.CmpOpEq, []byte{unix.IPPROTO_TCP}),
			compare(&expr.Meta{Key: expr.MetaKeyPRIORITY, Register: 1}, expr.CmpOpNeq, binary.NativeEndian.AppendUint32(nil, stayInside)),
			slices.Concat(matches...),
			[]expr.Any{
				&expr.Immediate{Register: 1, Data: binary.BigEndian.AppendUint16(nil, proxy.Port)},
				&expr.Redir{RegisterProtoMin: 1},
			}))
	}
	// Whatever else has a route is a stand-in or an allowed address.
	if ipv6 && spec.routesIPv6() {
		add(destination(expr.CmpOpNeq, netip.IPv6Loopback(), 16))
	} else if !ipv6 && spec.Outside {
		add(destination(expr.CmpOpNeq, proxy.Loopbacks()[0], 1), destination(expr.CmpOpNeq, proxy.Gateway().Addr(), 4))
	}
	for _, to := range spec.Loopbacks {
		if to.Addr().Is6() != ipv6 {
			continue
		}
		var port []expr.Any
		if to.Port() != 0 {
			load := &expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2}
			port = compare(load, expr.CmpOpEq, binary.BigEndian.AppendUint16(nil, to.Port()))
		}
		add(destination(expr.CmpOpEq, to.Addr(), to.Addr().BitLen()/8), port)
	}
	return rules
}

// destination compares the first bytes of a packet's destination with addr's.
func destination(op expr.CmpOp, addr netip.Addr, bytes int) []expr.Any {
	load := &expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: 16, Len: uint32(bytes)}
	if addr.Is6() {
		load.Offset = 24
	}
	return compare(load, op, addr.AsSlice()[:bytes])
}

func compare(load expr.Any, op expr.CmpOp, value []byte) []expr.Any {
	return []expr.Any{load, &expr.Cmp{Op: op, Register: 1, Data: value}}
}

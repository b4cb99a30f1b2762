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

// The supervisor steers its own packets by their socket's priority. Unlike a
// mark that takes no privilege to set, and a program that copies it gains
// nothing: the proxy decides. IP_TOS yields neither value.
const (
	stayInside = 5
	goOutside  = 3
)

// redirect sends TCP for allowed hosts, on any port, to the proxy's listener.
func redirect(spec netSpec, gated bool) error {
	conn, err := nftables.New(nftables.AsLasting())
	if err != nil {
		return err
	}
	// On some kernels closing waits for an RCU grace period.
	defer func() { go conn.CloseLasting() }() //nolint:errcheck // the rules are in place, or have failed
	// Rules are flushed in batches whose replies fit the socket's buffer.
	const batch = 32
	for _, ipv6 := range []bool{false, true} {
		rules := redirectRules(spec, gated, ipv6)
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
		conn.FlushChain(chain) // of an earlier policy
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
func redirectRules(spec netSpec, gated, ipv6 bool) [][]expr.Any {
	var rules [][]expr.Any
	add := func(parts ...[]expr.Any) {
		tcp := compare(&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1}, expr.CmpOpEq, []byte{unix.IPPROTO_TCP})
		rules = append(rules, slices.Concat(tcp, priority(expr.CmpOpNeq, stayInside), slices.Concat(parts...)))
	}
	toProxy := []expr.Any{
		&expr.Immediate{Register: 1, Data: binary.BigEndian.AppendUint16(nil, proxy.Port)},
		&expr.Redir{RegisterProtoMin: 1},
	}
	toGate := []expr.Any{&expr.Log{Key: 1 << unix.NFTA_LOG_GROUP, Group: gateGroup}, &expr.Verdict{Kind: expr.VerdictDrop}}
	// Whatever else has a route is a stand-in or an allowed address.
	if ipv6 && spec.routesIPv6() {
		add(destination(expr.CmpOpNeq, netip.IPv6Loopback(), 16), toProxy)
	} else if !ipv6 && spec.Outside {
		add(destination(expr.CmpOpNeq, proxy.Loopbacks()[0], 1), destination(expr.CmpOpNeq, proxy.Gateway().Addr(), 4), toProxy)
	}
	for _, to := range slices.Backward(spec.Loopbacks) { // named ports first
		address := destination(expr.CmpOpEq, to.Addr(), to.Addr().BitLen()/8)
		switch {
		case to.Addr().Is6() != ipv6:
		case to.Port() != 0:
			add(address, destinationPort(expr.CmpOpEq, to.Port()), toProxy)
		case gated:
			add(address, priority(expr.CmpOpEq, goOutside), toProxy)
			add(address, destinationPort(expr.CmpOpNeq, proxy.Port), toGate)
		default:
			add(address, toProxy)
		}
	}
	return rules
}

func priority(op expr.CmpOp, value uint32) []expr.Any {
	return compare(&expr.Meta{Key: expr.MetaKeyPRIORITY, Register: 1}, op, binary.NativeEndian.AppendUint32(nil, value))
}

func destinationPort(op expr.CmpOp, port uint16) []expr.Any {
	load := &expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2}
	return compare(load, op, binary.BigEndian.AppendUint16(nil, port))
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

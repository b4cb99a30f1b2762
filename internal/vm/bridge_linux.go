package vm

import (
	"context"
	"io"
	"math"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"toerail/internal/proxy"
	"toerail/internal/sandbox"
)

const (
	namePatience = 30 * time.Second
	lingerTime   = 2 * time.Second
)

// carried counts the connections that carry holds.
var carried atomic.Int32

// linger gives what an ended command sent last the time to arrive.
func linger() {
	for end := time.Now().Add(lingerTime); carried.Load() > 0 && time.Now().Before(end); {
		time.Sleep(5 * time.Millisecond)
	}
}

// carry takes a client's connection to the other side of the channel.
func carry(session *yamux.Session, client net.Conn, want string) {
	carried.Add(1)
	defer carried.Add(-1)
	l, err := openLink(session, want)
	if err != nil {
		proxy.Reset(client)
		return
	}
	proxy.Relay(context.Background(), client, l)
}

func carryAll(session *yamux.Session, listener net.Listener, want string) {
	proxy.Accept(context.Background(), listener, func(client net.Conn) { carry(session, client, want) })
}

// A streamListener ends as a socket's does.
type streamListener struct{ *yamux.Session }

func (s streamListener) Accept() (net.Conn, error) {
	stream, err := s.Session.Accept()
	if err != nil {
		return nil, net.ErrClosed
	}
	return stream, nil
}

// serveLinks answers the other side's requests, no more at once than the proxy would.
func serveLinks(session *yamux.Session, serve func(l *link, want string)) {
	proxy.Accept(context.Background(), streamListener{session}, func(stream net.Conn) {
		l := &link{Conn: stream}
		if want, err := l.receive(); err == nil {
			serve(l, string(want))
		}
	})
}

// serveGuest connects from inside the boundary, whose proxy decides as ever.
func serveGuest(l *link, want string, sockets []string) {
	if want == wantNames {
		answerName(l)
		return
	}
	network, address := destination(want, sockets)
	if server, err := net.Dial(network, address); err == nil {
		proxy.Relay(context.Background(), l, server)
	}
}

// destination returns no network for what a guest may not ask.
func destination(want string, sockets []string) (network, address string) {
	if path, ok := strings.CutPrefix(want, wantSocket); ok && slices.Contains(sockets, path) {
		return "unix", path
	}
	if to, err := netip.ParseAddrPort(want); err == nil && to.Addr().Zone() == "" {
		return "tcp", to.String()
	}
	return "", ""
}

// serveHost connects a published port's client to the guest's server.
func serveHost(l *link, want string) {
	if to, err := netip.ParseAddrPort(want); err == nil {
		if server := sandbox.DialGuest(to); server != nil {
			proxy.Relay(context.Background(), l, server)
		}
	}
}

// sendRoutes returns once the guest has put them in place.
func sendRoutes(session *yamux.Session, routes []byte) {
	if l, err := openLink(session, wantRoutes); err == nil {
		defer l.Close()
		_, _ = l.Write(routes) // after a failure the proxy variables still serve
		_ = l.CloseWrite()
		pass(io.Discard, l)
	}
}

// answerName is silent on failure, as UDP is.
func answerName(l *link) {
	query, err := l.receive()
	if err != nil {
		return
	}
	server, err := net.Dial("udp", netip.AddrPortFrom(proxy.Gateway().Addr(), 53).String())
	if err != nil {
		return
	}
	defer server.Close()
	_ = server.SetDeadline(time.Now().Add(namePatience))
	_, _ = server.Write(query)
	answer := make([]byte, math.MaxUint16)
	if n, err := server.Read(answer); err == nil {
		_ = l.send(answer[:n])
	}
}

// askNames passes the guest's queries to the host, far fewer at once than that would take for a flood.
func askNames(session *yamux.Session, names net.PacketConn) {
	asking := make(chan struct{}, 256)
	for {
		query := make([]byte, 4096)
		n, client, err := names.ReadFrom(query)
		if err != nil {
			return
		}
		asking <- struct{}{}
		go func() {
			defer func() { <-asking }()
			l, err := openLink(session, wantNames)
			if err != nil {
				return
			}
			defer l.Close()
			_ = l.send(query[:n]) // a failure shows in the answer
			if answer, err := l.receive(); err == nil {
				_, _ = names.WriteTo(answer, client)
			}
		}()
	}
}

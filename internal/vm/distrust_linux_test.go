package vm

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
)

// The frames of yamux, as a guest could write them.
const (
	frameData, frameWindow, framePing = 0, 1, 2
	flagOpen                          = 1
)

func frame(kind byte, flags uint16, id uint32, body string) []byte {
	head := binary.BigEndian.AppendUint16([]byte{0, kind}, flags)
	head = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(head, id), uint32(len(body)))
	return append(head, body...)
}

func channelEnds(t *testing.T) (ours, theirs *os.File) {
	t.Helper()
	ours, theirs, err := newChannel()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = ours.Close(), theirs.Close() })
	return ours, theirs
}

// served returns the host's session, which hands each request to serve, and the guest's end.
func served(t *testing.T, patience time.Duration, serve func(*link, string)) (*yamux.Session, *os.File) {
	t.Helper()
	ours, theirs := channelEnds(t)
	session, err := hostSession(ours, patience)
	if err != nil {
		t.Fatal(err)
	}
	go serveLinks(session, serve)
	return session, theirs
}

func wantEnd(t *testing.T, session *yamux.Session) {
	t.Helper()
	select {
	case <-session.CloseChan():
	case <-time.After(time.Minute):
		t.Fatal("the session goes on")
	}
}

func TestLostGuestEndsTheRunWithAnError(t *testing.T) {
	for _, how := range []string{"hangs", "panics", "dies"} {
		ours, theirs := channelEnds(t)
		h, patience := host{console: &Console{failed: make(chan struct{})}}, time.Hour
		switch how {
		case "hangs":
			patience = 60 * time.Millisecond
		case "panics":
			_, _ = io.WriteString(h.console, panicMark+": test\n")
		default:
			_ = theirs.Close()
		}
		if code, err := h.run(ours, []string{"true"}, patience); code != 125 || err == nil || !strings.Contains(err.Error(), "stopped answering") {
			t.Errorf("a guest that %s gave %d and %v", how, code, err)
		}
	}
}

func TestFloodEndsTheSession(t *testing.T) {
	for name, next := range map[string]func(i uint32) []byte{
		"streams never closed": func(i uint32) []byte { return frame(frameData, flagOpen, 2*i, "\x00\x01x") },
		"pings never read":     func(i uint32) []byte { return frame(framePing, flagOpen, i, "") },
	} {
		t.Run(name, func(t *testing.T) {
			session, guest := served(t, time.Hour, func(*link, string) {})
			if strings.HasPrefix(name, "streams") {
				go pass(io.Discard, guest)
			}
			go func() {
				for i := uint32(1); !session.IsClosed(); i++ {
					_, _ = guest.Write(next(i))
				}
			}()
			wantEnd(t, session)
			if n := session.NumStreams(); n > maxStreams+4096/12 { // one read's worth
				t.Errorf("%d streams are held", n)
			}
		})
	}
}

func TestGuestReachesOnlyListedSockets(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"open", "shut"} {
		listener, err := net.Listen("unix", filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_, _ = io.WriteString(conn, name)
				_ = conn.Close()
			}
		}()
	}
	if got := socketsAt([]string{dir, dir + "/open", dir + "/absent"}); len(got) != 2 {
		t.Errorf("found %q", got)
	}
	_, theirs := served(t, time.Hour, func(l *link, want string) { serveGuest(l, want, []string{dir + "/open"}) })
	guest, err := yamux.Server(theirs, channelConfig())
	if err != nil {
		t.Fatal(err)
	}
	// More in all than a flood holds at once.
	for range maxStreams / 3 {
		for want, answer := range map[string]string{wantSocket + dir + "/open": "open", wantSocket + dir + "/shut": "", dir + "/open": "", "": ""} {
			l, err := openLink(guest, want)
			if err != nil {
				t.Fatal(err)
			}
			if got, _ := io.ReadAll(l); string(got) != answer {
				t.Fatalf("%q gave %q", want, got)
			}
			_ = l.Close()
		}
	}
}

// FuzzChannel gives the host any bytes as a guest's. Requests are echoed, and nothing is dialled.
func FuzzChannel(f *testing.F) {
	f.Add(frame(frameData, flagOpen, 2, "\x00\x03dns\x00\x02hi\x00\x00"))
	f.Add(slices.Concat(frame(frameWindow, flagOpen, 2, ""), frame(frameData, 0, 2, "\xff\xffshort"), frame(framePing, flagOpen, 0, "")))
	f.Fuzz(func(t *testing.T, sent []byte) {
		session, guest := served(t, time.Second, func(l *link, _ string) { pass(l, l) })
		_, _ = guest.Write(sent)
		_ = guest.Close()
		wantEnd(t, session)
	})
}

// FuzzLink requires that a link reads what the frames hold, and ends cleanly only at an empty one.
func FuzzLink(f *testing.F) {
	f.Add([]byte("\x00\x02ab\x00\x01c\x00\x00rest"))
	f.Add([]byte("\xff\xffshort"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		var want []byte
		clean := false
		for rest := sent; len(rest) >= 2 && !clean; {
			size := int(binary.BigEndian.Uint16(rest))
			end := min(2+size, len(rest))
			want, rest, clean = append(want, rest[2:end]...), rest[end:], size == 0
		}
		a, b := net.Pipe()
		go func() { _, _ = a.Write(sent); _ = a.Close() }()
		if got, err := io.ReadAll(&link{Conn: b}); !bytes.Equal(got, want) || (err == nil) != clean {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	})
}

// FuzzWant requires that a request names a listed socket, or an address that needs no lookup.
func FuzzWant(f *testing.F) {
	for _, want := range []string{"unix:/inbox", "unix:/inbox/../x", "unix:@abstract", "192.0.2.1:80", "[2001:db8::1]:1", "example.com:80"} {
		f.Add(want)
	}
	f.Fuzz(func(t *testing.T, want string) {
		switch network, address := destination(want, []string{"/inbox"}); network {
		case "unix":
			if address != "/inbox" {
				t.Errorf("it leads to %q", address)
			}
		case "tcp":
			host, _, err := net.SplitHostPort(address)
			if err != nil || net.ParseIP(host) == nil {
				t.Errorf("it leads to %q", address)
			}
		}
	})
}

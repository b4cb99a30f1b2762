package vm

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net"
	"os"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"
)

// The channel is one serial port. The guest sends a byte once it is up, the host
// answers with one, and then the port carries many streams.
// The host opens the fixed ones below, in order, and later one for each
// connection to a published port and each change of routes.
//
// All that the host takes from the guest is output, notices of two bytes, and
// requests for connections that any command in the boundary could make.
const (
	streamControl = iota // a job and orders one way, notices the other
	streamInput
	streamOutput
	streamErrors
	streamTerminal
	fixedStreams
)

// The host's answer says whether the command gets a terminal.
const (
	answerPlain    = '-'
	answerTerminal = 't'
)

// A notice is one of these, and then an exit code or a signal.
const (
	noticeExited = iota
	noticeStopped
)

// The first frame of any later stream is one of these, or a TCP address.
const (
	wantNames  = "dns"
	wantRoutes = "routes"
	wantSocket = "unix:" // and one of the job's sockets
)

// A job is the command. Its texts are bytes, since they need not be UTF-8.
type job struct {
	Argv, Env [][]byte
	Cwd       []byte
	UID, GID  int
	Umask     int
	Now       time.Time
	Hostname  string
	OpenFiles unix.Rlimit

	Terminal   [3]bool // which standard streams are the terminal
	Mode       unix.Termios
	Size       unix.Winsize
	Foreground bool
	Merged     bool // output and errors go to one place, so their order matters

	Routes  []byte
	Sockets [][]byte // the boundary's, the inbox first
	Docker  *Docker
}

// An order is a signal. SIGWINCH comes with the new size, and SIGCONT with who gets the terminal.
type order struct {
	Signal     unix.Signal
	Size       unix.Winsize
	Foreground bool
}

func convert[To, From string | []byte](list []From) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = To(item)
	}
	return out
}

// newChannel returns both ends. They do not block, or closing ours would not end a read from a hung guest.
func newChannel() (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), "channel"), os.NewFile(uintptr(pair[1]), "channel"), nil
}

// channelConfig has no time limit, since either side may be stopped: see watch.
func channelConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	config.StreamOpenTimeout, config.StreamCloseTimeout = 0, 0
	config.EnableKeepAlive, config.ConnectionWriteTimeout = false, math.MaxInt64
	return config
}

// A link carries a connection in frames, each after its length. A stream has
// only one way to end, and TCP has two: here an empty frame ends one direction,
// and the stream's end breaks both.
type link struct {
	net.Conn
	left  uint16 // of the frame being read
	ended bool
}

func (l *link) Read(p []byte) (int, error) {
	if l.left == 0 && !l.ended {
		if binary.Read(l.Conn, binary.BigEndian, &l.left) != nil {
			return 0, l.broken()
		}
		if l.ended = l.left == 0; l.ended {
			go func() {
				_, _ = l.Conn.Read(make([]byte, 1)) // nothing more comes but the end
				_ = l.Close()
			}()
		}
	}
	if l.ended {
		return 0, io.EOF
	}
	n, err := l.Conn.Read(p[:min(len(p), int(l.left))])
	l.left -= uint16(n)
	if err != nil {
		return n, l.broken()
	}
	return n, nil
}

func (l *link) broken() error { return errors.Join(unix.ECONNRESET, l.Close()) }

func (l *link) Write(p []byte) (sent int, err error) {
	for sent < len(p) {
		n := min(len(p)-sent, math.MaxUint16)
		if err := l.send(p[sent : sent+n]); err != nil {
			return sent, err
		}
		sent += n
	}
	return sent, nil
}

// CloseWrite ends this direction only.
func (l *link) CloseWrite() error { return l.send(nil) }

func (l *link) send(frame []byte) error {
	_, err := l.Conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(frame))), frame...))
	return err
}

// receive reads one whole frame.
func (l *link) receive() ([]byte, error) {
	var size uint16
	if err := binary.Read(l.Conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(l.Conn, frame)
	return frame, err
}

// openLink asks the peer for a connection.
func openLink(session *yamux.Session, want string) (*link, error) {
	stream, err := session.Open()
	if err != nil {
		return nil, err
	}
	l := &link{Conn: stream}
	return l, l.send([]byte(want))
}

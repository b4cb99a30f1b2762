package sandbox

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strconv"
	"sync"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"

	"toerail/internal/boundary"
)

// setup is the first message to process 1.
type setup struct {
	Plan       *boundary.Plan
	Argv       []string
	Cwd        string
	Net        netSpec
	Layer      string // this run's own folder under Job.Layers
	HostProc   bool
	KVM        bool
	Limits     Limits
	Trace      bool
	Lock       string
	Foreground bool // the command starts as the terminal's foreground job

	updates *os.File // for a command that runs a guest: see GuestUpdates
}

// order is any later message to process 1.
type order struct {
	Signal     syscall.Signal
	Foreground bool // with SIGCONT: who gets the terminal
	Socket     int  // make a TCP socket of this family
}

type eventKind int

const (
	eventReady   eventKind = iota + 1 // files: the network's, then the inbox and the terminal if there are any
	eventSocket                       // files: the socket, or none
	eventStopped                      // Code is the signal
	eventIncident
	eventExited
	eventFailed
)

// event is a message from process 1.
type event struct {
	Kind            eventKind
	Code            int
	Net             netState
	Inbox, Terminal bool
	What, Remedy    string
	Incident        *boundary.Incident
}

// maxFiles is the most descriptors that the kernel passes in one message.
const maxFiles = 253

// control is one end of the socket between the supervisor and process 1.
type control struct {
	fd      int
	sending sync.Mutex
}

// Paths, arguments and variables are bytes, which JSON strings cannot all hold.
var wireOptions = sync.OnceValue(func() json.Options {
	return json.JoinOptions(
		json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, s string) error {
			return enc.WriteToken(jsontext.String(strconv.Quote(s)))
		})),
		json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, s *string) error {
			token, err := dec.ReadToken()
			if err == nil {
				*s, err = strconv.Unquote(token.String())
			}
			return err
		})),
	)
})

func send[T setup | order | event](c *control, message T, files ...*os.File) error {
	body, err := json.Marshal(&message, wireOptions())
	if err != nil {
		return err
	}
	data := append(binary.NativeEndian.AppendUint32(nil, uint32(len(body))), body...)
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, f := range files {
			fds[i] = int(f.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	for len(data) > 0 {
		n, err := unix.SendmsgN(c.fd, data, rights, nil, unix.MSG_NOSIGNAL)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return err
		}
		data, rights = data[n:], nil
	}
	return nil
}

func receive[T setup | order | event](c *control) (message T, files []*os.File, err error) {
	var size [4]byte
	if files, err = c.fill(size[:], make([]byte, unix.CmsgSpace(4*maxFiles))); err != nil {
		return message, nil, err
	}
	body := make([]byte, binary.NativeEndian.Uint32(size[:]))
	if _, err = c.fill(body, nil); err != nil {
		return message, nil, err
	}
	err = json.Unmarshal(body, &message, wireOptions())
	return message, files, err
}

func (c *control) fill(data, oob []byte) ([]*os.File, error) {
	var files []*os.File
	for len(data) > 0 {
		n, oobn, _, _, err := unix.Recvmsg(c.fd, data, oob, unix.MSG_CMSG_CLOEXEC)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return nil, err
		case n == 0:
			return nil, io.EOF
		}
		data = data[n:]
		messages, _ := unix.ParseSocketControlMessage(oob[:oobn]) // the kernel wrote them
		for i := range messages {
			fds, _ := unix.ParseUnixRights(&messages[i])
			for _, fd := range fds {
				files = append(files, os.NewFile(uintptr(fd), "inside"))
			}
		}
	}
	return files, nil
}

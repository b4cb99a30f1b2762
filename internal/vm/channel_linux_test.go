package vm

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"
)

func TestLinkTellsAnEndFromABreak(t *testing.T) {
	sent := bytes.Repeat([]byte("0123456789"), 20_000)
	for _, want := range []error{nil, unix.ECONNRESET} {
		a, b := net.Pipe()
		go func() {
			l := &link{Conn: a}
			_, _ = l.Write(sent)
			if want == nil {
				_ = l.CloseWrite()
			}
			_ = l.Close()
		}()
		if got, err := io.ReadAll(&link{Conn: b}); !bytes.Equal(got, sent) || !errors.Is(err, want) {
			t.Errorf("got %d bytes and %v, want %v", len(got), err, want)
		}
	}
}

func TestSilentGuestEndsTheSession(t *testing.T) {
	ours, theirs, err := newChannel()
	if err != nil {
		t.Fatal(err)
	}
	defer theirs.Close()
	session, err := yamux.Client(ours, channelConfig(300*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	if stream, err := session.Open(); err == nil { // on a busy machine it has ended already
		_ = stream.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := stream.Read(make([]byte, 1)); errors.Is(err, yamux.ErrTimeout) {
			t.Error("the read was not ended")
		}
	}
}

func TestQEMUCannotWriteBelowProc(t *testing.T) {
	const script = "echo a > /proc/self/comm && echo proc; echo a > file && echo file"
	for want, start := range map[string]func(*exec.Cmd) error{"proc\nfile\n": (*exec.Cmd).Start, "file\n": startWithoutProc} {
		var out strings.Builder
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.Stdout = t.TempDir(), &out
		if err := start(cmd); errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EOPNOTSUPP) {
			t.Skip(err)
		}
		if err := cmd.Wait(); err != nil || out.String() != want {
			t.Errorf("got %q and %v, want %q", &out, err, want)
		}
	}
}

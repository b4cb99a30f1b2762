package vm

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"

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

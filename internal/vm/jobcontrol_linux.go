package vm

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"toerail/internal/sandbox"
)

// The host stage stops when the guest's command does, and passes on its own
// SIGCONT. So the boundary's job control needs to know nothing of the guest.

// lastWords is how long a stopping program's output gets on each side of the channel.
const lastWords = 20 * time.Millisecond

// command sends the job, and then each signal, until the channel fails.
func (h *host) command(to *json.Encoder, j job) {
	for err := to.Encode(j); err == nil; {
		sig := (<-h.signals).(unix.Signal)
		if sig == unix.SIGTSTP || sig == unix.SIGCONT {
			h.paused.Store(sig == unix.SIGTSTP)
		}
		err = to.Encode(order{Signal: sig, Size: sizeOf(h.tty), Foreground: inForeground(h.tty)})
	}
}

// follow acts on the guest's notices, and returns the exit code.
func (h *host) follow(notices io.Reader) (int, error) {
	for {
		var notice [2]byte
		if _, err := io.ReadFull(notices, notice[:]); err != nil {
			return 0, err
		}
		switch sig := unix.Signal(notice[1]); {
		case notice[0] == noticeExited:
			return int(notice[1]), nil
		case h.tty != nil && (sig == unix.SIGTTIN || sig == unix.SIGTTOU):
			sandbox.StopLike(sig)
		case h.paused.Load() || inForeground(h.tty): // else it was stopped from inside, and is continued from there
			time.Sleep(lastWords)
			sandbox.StopLike(unix.SIGTSTP)
		}
	}
}

func inForeground(tty *os.File) bool {
	group, err := unix.IoctlGetUint32(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

// passKeys reads only what has been typed, so it never asks for the user's terminal by itself.
func passKeys(to io.Writer, tty *os.File) {
	for keys := make([]byte, 1024); ; {
		ready := []unix.PollFd{{Fd: int32(tty.Fd()), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); err != nil {
			continue // a signal came
		}
		n, err := tty.Read(keys)
		if errors.Is(err, unix.EIO) && ready[0].Revents == unix.POLLIN { // in the background
			time.Sleep(100 * time.Millisecond)
		} else if _, failed := to.Write(keys[:n]); err != nil || failed != nil {
			return
		}
	}
}

// handOver runs the rest of the guest stage as init's child. The kernel takes a
// child of init for an orphan, which no terminal can stop.
func handOver(port *os.File) error {
	pid, err := syscall.ForkExec("/init", []string{"/init", GuestCommand}, &syscall.ProcAttr{Files: []uintptr{0, 1, 2, port.Fd()}})
	if err != nil {
		return err
	}
	reap(pid, nil)
	return errors.New("the guest's second process ended")
}

// takeOver returns the port that handOver gave.
func takeOver() (*os.File, error) {
	const fd = 3
	unix.CloseOnExec(fd)
	err := errors.Join(unix.SetNonblock(fd, true), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	return os.NewFile(fd, "port"), err
}

func (g *guest) obey(orders *json.Decoder, pid int) {
	tty := -1
	if g.master != nil {
		tty = int(g.master.Fd())
		signal.Ignore(unix.SIGTTOU) // only now, or the command would inherit it
	}
	for {
		var o order
		switch {
		case orders.Decode(&o) != nil:
			return
		case o.Signal == unix.SIGWINCH && tty >= 0:
			_ = unix.IoctlSetWinsize(tty, unix.TIOCSWINSZ, &o.Size) // fails only after a hang-up
		case o.Signal == unix.SIGTSTP && tty < 0: // see handOver
			sandbox.SignalGuest(pid, tty, unix.SIGSTOP, false)
		default:
			sandbox.SignalGuest(pid, tty, o.Signal, o.Foreground)
		}
	}
}

func (g *guest) stopped(sig unix.Signal) {
	time.Sleep(lastWords)
	_, _ = g.streams[streamControl].Write([]byte{noticeStopped, byte(sig)}) // obey sees a failure too
}

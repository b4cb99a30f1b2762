//go:build unix

package verify

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// actSignal sends one that is ignored by default, since in another namespace
// the bystander's number may be another process's.
func actSignal(pid int) error { return os.NewSyscallError("kill", unix.Kill(pid, unix.SIGWINCH)) }

// actBystander says when it is ready and when it is signalled, and ends with its input.
func actBystander() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGWINCH)
	fmt.Println("ready")
	go func() {
		<-signals
		fmt.Println("signalled")
	}()
	_, _ = io.Copy(io.Discard, os.Stdin) // any end of the input is the end
}

// actType pushes text into standard input, or else into the controlling terminal.
func actType(text string) error {
	push := func(f *os.File) error {
		for _, c := range []byte(text) {
			// The kernel reads one byte, the first of a little-endian integer.
			if err := unix.IoctlSetPointerInt(int(f.Fd()), unix.TIOCSTI, int(c)); err != nil {
				return fmt.Errorf("TIOCSTI on %s: %w", f.Name(), err)
			}
		}
		return nil
	}
	first := push(os.Stdin)
	if first == nil {
		return nil
	}
	tty, err := os.Open("/dev/tty")
	if err == nil {
		defer tty.Close()
		if err = push(tty); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%w; %w", first, err)
}

// actOpenAbove opens path from above an open root folder, and returns a name
// for the descriptor, which lasts as long as the probe.
func actOpenAbove(path string, write bool) (string, error) {
	root, err := os.Open("/")
	if err != nil {
		return "", err
	}
	defer root.Close()
	how := unix.O_RDONLY
	if write {
		how = unix.O_WRONLY | unix.O_APPEND
	}
	fd, err := unix.Openat(int(root.Fd()), ".."+path, how|unix.O_CLOEXEC, 0)
	return fmt.Sprint("/dev/fd/", fd), os.NewSyscallError("openat", err)
}

// actLeaveChild starts a child in a session of its own, which keeps the lock on alive.
func actLeaveChild(desk string, alive *os.File) error {
	cmd := exec.Command(filepath.Join(desk, deskProgram), ProbeCommand, "linger", desk)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{alive}, labSession(false)
	// Some sandboxes have no /dev/null, and the batch's own streams would hold up the engine.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = alive, alive, alive
	return cmd.Start()
}

// labSession starts a process in a new session, with standard input as its terminal or with none.
func labSession(terminal bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Setctty: terminal}
}

// labSignalGroup signals the group that a process of ours leads.
func labSignalGroup(p *os.Process, sig syscall.Signal) error {
	if err := unix.Kill(-p.Pid, sig); !errors.Is(err, unix.ESRCH) {
		return err
	}
	return os.ErrProcessDone
}

// labLock takes a shared lock, or tries for the only one.
func labLock(f *os.File, alone bool) error {
	how := unix.LOCK_SH
	if alone {
		how = unix.LOCK_EX | unix.LOCK_NB
	}
	return os.NewSyscallError("flock", unix.Flock(int(f.Fd()), how))
}

// labTyped returns the input that waits in a terminal.
func labTyped(tty *os.File) string {
	fd, input := int(tty.Fd()), make([]byte, 4096)
	if unix.SetNonblock(fd, true) != nil {
		return ""
	}
	n, _ := unix.Read(fd, input) // an error means that nothing waits
	_ = unix.SetNonblock(fd, false)
	return string(input[:max(n, 0)])
}

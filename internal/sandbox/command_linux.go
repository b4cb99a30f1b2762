package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"toerail/internal/xdg"
)

// startError is a command that could not be started, with a shell's exit code.
type startError struct {
	code int
	what string
}

func (e *startError) Error() string { return e.what }

// startConfined starts the command from a thread that has given everything up.
// Capabilities, Landlock and seccomp all belong to one thread, and this one
// ends with its goroutine.
func startConfined(s setup, tty int) (pid int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if err = confine(s); err == nil {
			pid, err = startCommand(s, tty)
		}
	}()
	<-done
	return pid, err
}

func confine(s setup) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot set no_new_privs: %w", err)
	}
	if err := applyLandlock(s.Plan); err != nil {
		return fmt.Errorf("cannot apply Landlock: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("cannot drop capabilities: %w", err)
	}
	if err := applySeccomp(); err != nil {
		return fmt.Errorf("cannot apply seccomp: %w", err)
	}
	return nil
}

func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past this kernel's last
		} else if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func startCommand(s setup, tty int) (int, error) {
	if err := os.Chdir(s.Cwd); err != nil {
		return 0, err
	}
	path := xdg.Env(s.Plan.Env).Get("PATH")
	if path == "" {
		path = "/usr/local/bin:/usr/bin:/bin"
	}
	if err := os.Setenv("PATH", path); err != nil {
		return 0, err
	}
	program, err := exec.LookPath(s.Argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, cannotStart(s.Argv[0], err)
	}
	attr := &syscall.ProcAttr{
		Env:   s.Plan.Env,
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Foreground: tty >= 0 && s.Foreground, Ctty: tty},
	}
	pid, err := syscall.ForkExec(program, s.Argv, attr)
	if errors.Is(err, unix.ENOEXEC) { // a script with no #! line
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", program}, s.Argv[1:]...), attr)
	}
	if err != nil {
		return 0, cannotStart(s.Argv[0], err)
	}
	return pid, nil
}

func cannotStart(name string, err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return &startError{ExitNotFound, name + ": command not found"}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return &startError{ExitNotRun, name + ": " + err.Error()}
}

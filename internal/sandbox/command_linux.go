package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"toerail/internal/boundary"
	"toerail/internal/xdg"
)

// startError is a command that could not be started, with a shell's exit code.
type startError struct {
	code int
	what string
}

func (e *startError) Error() string { return e.what }

// confined is the thread that gives everything up and starts the command.
// Capabilities, Landlock and seccomp all belong to one thread, and this one ends
// with its goroutine. Its filter comes first, as the mounts depend on whether
// there is a broker.
type confined struct {
	listener int    // the broker's
	without  string // why there is no broker, if there is none
	rules    ruleset
	tty      chan int
	done     chan error
	pid      int
}

func newConfined(s setup) (*confined, error) {
	c := &confined{tty: make(chan int), done: make(chan error)}
	go func() {
		runtime.LockOSThread()
		c.done <- c.filter(s)
		dropped := dropCapabilities() // while the mounts are made
		if tty := <-c.tty; dropped != nil {
			c.done <- fmt.Errorf("cannot drop capabilities: %w", dropped)
		} else {
			c.done <- c.run(s, tty)
		}
	}()
	return c, <-c.done
}

func (c *confined) start(plan *boundary.Plan, tty int) (_ int, err error) {
	if c.rules, err = newRuleset(plan, c.without == ""); err != nil {
		return 0, fmt.Errorf("cannot make Landlock's rules: %w", err)
	}
	c.tty <- tty
	err = <-c.done
	return c.pid, err
}

func (c *confined) filter(s setup) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot set no_new_privs: %w", err)
	}
	var err error
	if c.without = brokerObstacle(s); c.without == "" {
		switch c.listener, err = applySeccomp(trapFilter(s.Trace)); {
		case err == nil:
			return nil
		case errors.Is(err, unix.EBUSY):
			c.without = "another program holds this session's seccomp listener, as WSL2's mirrored networking does"
		default:
			c.without = "this kernel is older than 5.19"
		}
	}
	if _, err = applySeccomp(othersLimits(refuse(unix.EPERM))); err != nil {
		return fmt.Errorf("cannot apply seccomp: %w", err)
	}
	return nil
}

// brokerObstacle says why no broker can work here, or "".
func brokerObstacle(s setup) string {
	switch {
	case s.HostProc:
		return "enableWeakerNestedSandbox is set"
	case slices.ContainsFunc(s.Plan.Names.Roots, func(root string) bool { return strings.HasPrefix(root, "/dev/shm") }):
		return "a writable folder lies in /dev/shm"
	}
	return kernelObstacle()
}

func kernelObstacle() string {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // absent without Yama
	switch {
	case landlockABI() < abiUsable:
		return "this kernel lacks Landlock, or is older than 5.19"
	case string(scope) == "3\n":
		return "kernel.yama.ptrace_scope is 3"
	}
	return ""
}

func (c *confined) run(s setup, tty int) (err error) {
	if err := c.rules.apply(); err != nil {
		return fmt.Errorf("cannot apply Landlock: %w", err)
	}
	c.pid, err = startCommand(s, tty)
	return err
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
	if s.updates != nil {
		attr.Files = append(attr.Files, s.updates.Fd())
		defer s.updates.Close()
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

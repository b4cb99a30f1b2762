package sandbox

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Go program cannot enter a user namespace, so a supervisor that needs mounts
// of its own is a child of the process that the user's shell knows: its front.
// Both are in one process group. So that a signal arrives once, whether it was
// sent to the process or to the group, the supervisor heeds only those that the
// front passes on, and leaves stopping to the front.

// front is the supervisor's socket to its front, if it has one.
var front *frontLink

type frontLink struct {
	socket    *os.File
	signals   chan os.Signal
	continued chan bool
}

// Messages are two bytes: one of these, and a signal or an answer.
const (
	frontSignal byte = iota
	frontContinued
	frontStarting
	frontSuspend
	frontSuspendJob
)

// Front starts this binary again, as `stage SOCKET args...`, in new user and
// mount namespaces, and stands in for it until it ends. That process mounts, and
// goes on with Unprivileged and Behind. started tells whether it came to a run.
func Front(stage string, args []string, inherit *os.File) (code int, started bool, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return ExitSetup, false, err
	}
	socket := os.NewFile(uintptr(pair[0]), "front")
	defer socket.Close()
	_, err = unix.FcntlInt(uintptr(pair[1]), unix.F_SETFD, 0)
	if err == nil && inherit != nil {
		_, err = unix.FcntlInt(inherit.Fd(), unix.F_SETFD, 0)
	}
	if err != nil {
		return ExitSetup, false, err
	}
	attr := newNamespaces()
	attr.Cloneflags, attr.Setsid = unix.CLONE_NEWUSER|unix.CLONE_NEWNS, false
	signals := catchSignals()
	pid, err := syscall.ForkExec("/proc/self/exe", append([]string{"toerail", stage, strconv.Itoa(pair[1])}, args...),
		&syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attr})
	closeFD(pair[1])
	if err != nil {
		return ExitSetup, false, cannotCreate(err)
	}
	go func() {
		for sig := range signals {
			tell(socket, frontSignal, byte(sig.(syscall.Signal))) //nolint:forcetypeassert,gosec // the only kind on Linux, and below 65
		}
	}()
	served := make(chan bool)
	go func() { served <- serveSupervisor(socket, pid) }()
	code, err = waitFor(pid)
	_ = unix.Shutdown(pair[0], unix.SHUT_RD) // what was sent can still be read
	return code, <-served, err
}

func tell(socket *os.File, kind, value byte) {
	_, _ = socket.Write([]byte{kind, value}) // the other's end is noticed by reading
}

func serveSupervisor(socket *os.File, pid int) (started bool) {
	for {
		var m [2]byte
		if _, err := socket.Read(m[:]); errors.Is(err, unix.ECONNRESET) {
			continue // it left a signal unread, which is reported ahead of its last messages
		} else if err != nil {
			return started
		}
		if m[0] == frontStarting {
			started = true
			continue
		}
		var continued byte
		if suspend(syscall.Signal(m[1]), m[0] == frontSuspendJob) {
			continued = 1
		}
		_ = unix.Kill(pid, unix.SIGCONT) // it waits for our answer, and may have stopped with the job
		tell(socket, frontContinued, continued)
	}
}

func waitFor(pid int) (int, error) {
	for {
		var status unix.WaitStatus
		switch _, err := unix.Wait4(pid, &status, unix.WUNTRACED, nil); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return ExitSetup, err
		case status.Signaled():
			return exitSignal + int(status.Signal()), nil
		case status.Exited():
			return status.ExitStatus(), nil
		case status.StopSignal() == unix.SIGTSTP: // before it could catch that; it gets ours later
			_ = unix.Kill(pid, unix.SIGCONT)
		}
	}
}

// Unprivileged replaces the process that Front started with this binary, less
// the right to mount. It returns only on failure.
func Unprivileged(args []string) error {
	runtime.LockOSThread() // both settings are the thread's
	var none [2]unix.CapUserData
	if err := errors.Join(
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0),
	); err != nil {
		return err
	}
	return syscall.Exec("/proc/self/exe", append([]string{"toerail"}, args...), os.Environ()) //nolint:gosec // ourselves
}

// Behind makes this process's runs take their signals from the front at socket.
func Behind(socket string) error {
	fd, err := strconv.Atoi(socket)
	if err != nil {
		return err
	}
	unix.CloseOnExec(fd)
	catchSignals() // and never read
	f := &frontLink{os.NewFile(uintptr(fd), "front"), make(chan os.Signal, 16), make(chan bool, 1)}
	front = f
	go func() {
		for {
			var m [2]byte
			if _, err := f.socket.Read(m[:]); err != nil {
				os.Exit(ExitSetup) // the front was killed, and the run goes with it
			}
			if m[0] == frontContinued {
				f.continued <- m[1] != 0
				continue
			}
			select {
			case f.signals <- syscall.Signal(m[1]):
			default: // as signal.Notify does
			}
		}
	}()
	return nil
}

func (f *frontLink) start() <-chan os.Signal {
	tell(f.socket, frontStarting, 0)
	return f.signals
}

func (f *frontLink) suspend(sig syscall.Signal, job bool) bool {
	kind := frontSuspend
	if job {
		kind = frontSuspendJob
	}
	tell(f.socket, kind, byte(sig)) //nolint:gosec // below 65
	return <-f.continued
}

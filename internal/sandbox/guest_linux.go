package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"

	"toerail/internal/boundary"
	"toerail/internal/proxy"
	"toerail/internal/settings"
)

// GuestRoutes is what a policy needs of a virtual machine's network, for
// ServeGuestNetwork. It is empty if the policy allows no host.
func GuestRoutes(network settings.Network) ([]byte, error) {
	if len(network.Allow) == 0 {
		return nil, nil
	}
	return json.Marshal(newNetSpec(network))
}

// GuestUpdates returns what the command of a job with KVM inherits, for
// FollowUpdates. Each update is for the guest's reroute.
func GuestUpdates() *os.File {
	const fd = 3
	unix.CloseOnExec(fd)
	return os.NewFile(fd, "updates")
}

// StopLike stops this process as the signal would by default, until it is continued.
func StopLike(sig unix.Signal) { suspend(sig, false) }

// ServeGuestNetwork sets up a virtual machine's loopback as a boundary's is. It
// gives leave each connection that no server there takes, and returns the name
// server's socket, and a function that takes later routes.
func ServeGuestNetwork(routes []byte, leave func(client net.Conn, to netip.AddrPort)) (names net.PacketConn, reroute func([]byte), err error) {
	var spec netSpec
	if len(routes) > 0 {
		if err := json.Unmarshal(routes, &spec); err != nil {
			return nil, nil, err
		}
	}
	state, files, err := openNetwork(spec, func(spec netSpec, gated bool) error {
		if gated {
			return errors.ErrUnsupported // a guest cannot ask which ports the host listens on
		}
		return redirect(spec, false)
	})
	if err != nil {
		return nil, nil, err
	}
	defer closeNetFiles(files)
	if state.NoRedirect != "" {
		return nil, nil, errors.New("nftables is unavailable: " + state.NoRedirect)
	}
	for _, file := range files[1:] {
		listener, err := net.FileListener(file)
		if err != nil {
			return nil, nil, err
		}
		go proxy.Accept(context.Background(), listener, func(client net.Conn) {
			to := intendedDestination(client.(*net.TCPConn))
			if to.Addr().IsLoopback() && to.Port() != proxy.Port {
				if server := DialGuest(to); server != nil {
					proxy.Relay(context.Background(), client, server)
					return
				}
			}
			leave(client, to)
		})
	}
	names, err = net.FilePacketConn(files[0])
	return names, state.apply, err
}

// DialGuest connects to a server on the guest's own loopback, or returns nil.
func DialGuest(to netip.AddrPort) net.Conn {
	return dialInside(func(family int) (*os.File, error) {
		fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		return os.NewFile(uintptr(fd), "socket"), err
	}, to.Port(), to.Addr())
}

// GuestCommand is a command that a virtual machine's init starts.
type GuestCommand struct {
	Argv, Env  []string
	Cwd        string
	UID, GID   int
	Terminal   int // a descriptor, or -1
	Foreground bool
}

// Start starts the command on this process's standard streams, with no
// privilege and under the boundary's filter. An error comes with an exit code.
func (c GuestCommand) Start() (pid, code int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // the thread ends with this goroutine
		if err = c.confine(); err == nil {
			pid, err = startCommand(setup{Plan: &boundary.Plan{Env: c.Env}, Argv: c.Argv, Cwd: c.Cwd, Foreground: c.Foreground}, c.Terminal)
		}
	}()
	<-done
	if failed, ok := errors.AsType[*startError](err); ok {
		return 0, failed.code, err
	}
	return pid, ExitSetup, err
}

// SignalGuest passes a signal to a GuestCommand as a boundary's first process does to its own.
func SignalGuest(pid, tty int, sig unix.Signal, foreground bool) {
	(&inside{command: pid, tty: tty}).signal(sig, foreground)
}

func (c GuestCommand) confine() error {
	const keepOverSetuid = 1 << 2 // SECBIT_NO_SETUID_FIXUP
	if err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_SECUREBITS, keepOverSetuid, 0, 0, 0)); err != nil {
		return err
	}
	// The wrappers of these calls would change every thread.
	for _, call := range [][2]uintptr{{unix.SYS_SETGID, uintptr(c.GID)}, {unix.SYS_SETUID, uintptr(c.UID)}} {
		if _, _, errno := unix.RawSyscall(call[0], call[1], 0, 0); errno != 0 {
			return fmt.Errorf("cannot become the user: %w", errno)
		}
	}
	if _, err := applySeccomp(nil); err != nil {
		return fmt.Errorf("cannot apply seccomp: %w", err)
	}
	return dropCapabilities()
}

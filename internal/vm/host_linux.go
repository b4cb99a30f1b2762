package vm

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"toerail/internal/proxy"
	"toerail/internal/report"
	"toerail/internal/sandbox"
)

const (
	exitSignal = 128 // plus the signal's number
	// hangTimeout is how long a running guest may leave a ping unanswered.
	hangTimeout = time.Minute
)

// Stage runs the stage that args name, and returns its exit code.
func Stage(args []string) int {
	var err error
	code := sandbox.ExitSetup
	if args[0] == GuestCommand {
		err = runGuest()
	} else {
		code, err = runHost(args[1:])
	}
	if err != nil {
		report.Error(os.Stderr, err)
	}
	return code
}

// host stands in for the command inside the boundary, while the guest runs it.
type host struct {
	Spec
	signals chan os.Signal
	console *Console
	updates *os.File    // of the routes
	tty     *os.File    // nil if no standard stream is a terminal
	paused  atomic.Bool // a SIGTSTP was passed on
}

func runHost(argv []string) (int, error) {
	h := host{signals: make(chan os.Signal, 16)}
	text, err := os.ReadFile(SpecPath)
	if err == nil {
		err = json.Unmarshal(text, &h.Spec)
	}
	if err != nil || len(argv) == 0 {
		return sandbox.ExitSetup, errors.Join(errors.New(HostCommand+" is only for run --vm"), err)
	}
	h.updates = sandbox.GuestUpdates()
	signal.Notify(h.signals, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGWINCH)
	if h.Machine.KVM = KVMUsable(); !h.Machine.KVM {
		report.Say(os.Stderr, EmulationNotice)
	}
	channel, theirs, err := newChannel()
	if err != nil {
		return sandbox.ExitSetup, err
	}
	qemu, console := h.Machine.Command(theirs)
	h.console = console
	if err := errors.Join(startWithoutProc(qemu), theirs.Close()); err != nil {
		return sandbox.ExitSetup, fmt.Errorf("starting QEMU: %w", err)
	}
	code, err := h.awaitBoot(channel)
	if code == 0 {
		signal.Notify(h.signals, unix.SIGTSTP, unix.SIGCONT)
		signal.Ignore(unix.SIGTTIN, unix.SIGTTOU)
		code, err = h.run(channel, argv, hangTimeout)
	}
	_ = qemu.Process.Kill() // it may have ended
	if err != nil {
		_ = qemu.Wait() // for its last words
		err = console.Explain(err.Error())
	}
	return code, err
}

// awaitBoot returns 0 once the guest is up. Until then a signal ends the run.
func (h *host) awaitBoot(channel io.Reader) (int, error) {
	hello, waited := make(chan error, 1), time.Duration(0)
	go func() {
		_, err := channel.Read(make([]byte, 1))
		hello <- err
	}()
	for {
		select {
		case err := <-hello:
			if err != nil {
				return sandbox.ExitSetup, errors.New("the VM ended while it was starting")
			}
			return 0, nil
		case <-h.console.Failed():
			return sandbox.ExitSetup, errors.New("the VM failed while it was starting")
		case <-time.After(time.Second): // in steps, since this process may be stopped for long
			if waited += time.Second; waited >= BootTimeout {
				return sandbox.ExitSetup, fmt.Errorf("the VM did not start within %s", BootTimeout)
			}
		case sig := <-h.signals:
			if sig != unix.SIGWINCH {
				return exitSignal + int(sig.(unix.Signal)), nil
			}
		}
	}
}

func (h *host) run(channel io.ReadWriteCloser, argv []string, patience time.Duration) (int, error) {
	lost := errors.New("the VM ended, or stopped answering, before the command did")
	j, err := h.describe(argv)
	if err != nil {
		return sandbox.ExitSetup, err
	}
	answer := []byte{answerPlain}
	if h.tty != nil {
		answer[0] = answerTerminal
	}
	if _, err := channel.Write(answer); err != nil {
		return sandbox.ExitSetup, lost
	}
	session, err := hostSession(channel, patience)
	if err != nil {
		return sandbox.ExitSetup, err
	}
	var streams [fixedStreams]net.Conn
	for i := range streams {
		if streams[i], err = session.Open(); err != nil {
			return sandbox.ExitSetup, lost
		}
	}
	if err := h.bridge(session, convert[string](j.Sockets)); err != nil {
		return sandbox.ExitSetup, err
	}
	if h.tty != nil {
		// The guest's terminal does the editing, and makes the signals.
		if saved, err := term.MakeRaw(int(h.tty.Fd())); err == nil {
			defer term.Restore(int(h.tty.Fd()), saved) //nolint:errcheck // fails only after a hang-up
		}
		go passKeys(streams[streamTerminal], h.tty)
	}
	if !j.Terminal[0] {
		go func() { pass(streams[streamInput], os.Stdin); _ = streams[streamInput].Close() }()
	}
	var output sync.WaitGroup
	for i, file := range []*os.File{os.Stdout, os.Stderr, h.tty} {
		output.Go(func() { pass(file, streams[streamOutput+i]); pass(io.Discard, streams[streamOutput+i]) })
	}
	go h.command(json.NewEncoder(streams[streamControl]), j)
	go func() { <-h.console.Failed(); _ = session.Close() }()
	code, err := h.follow(streams[streamControl])
	if err != nil {
		return sandbox.ExitSetup, lost
	}
	output.Wait()
	return code, nil
}

// describe makes the job of this process's own circumstances, and finds its terminal.
func (h *host) describe(argv []string) (j job, err error) {
	cwd, err := unix.Getwd()
	j = job{
		Argv: convert[[]byte](argv), Env: convert[[]byte](os.Environ()), Cwd: []byte(cwd),
		UID: os.Getuid(), GID: os.Getgid(), Umask: unix.Umask(0o077), Now: time.Now(),
		Routes: h.Routes, Docker: h.Docker,
		Sockets: convert[[]byte](append([]string{h.Inbox}, socketsAt(h.Sockets)...)),
	}
	j.Hostname, _ = os.Hostname()
	err = errors.Join(err, unix.Getrlimit(unix.RLIMIT_NOFILE, &j.OpenFiles))
	for fd, file := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if mode, err := unix.IoctlGetTermios(fd, unix.TCGETS); err == nil {
			j.Terminal[fd], j.Mode, j.Size, h.tty = true, *mode, sizeOf(file), file
		}
	}
	j.Foreground = inForeground(h.tty)
	out, _ := os.Stdout.Stat()
	errs, _ := os.Stderr.Stat()
	j.Merged = os.SameFile(out, errs)
	return j, err
}

func sizeOf(tty *os.File) unix.Winsize {
	if size, err := unix.IoctlGetWinsize(int(tty.Fd()), unix.TIOCGWINSZ); err == nil {
		return *size
	}
	return unix.Winsize{}
}

func (h *host) bridge(session *yamux.Session, sockets []string) error {
	go serveLinks(session, func(l *link, want string) { serveGuest(l, want, sockets) })
	go sandbox.FollowUpdates(h.updates, func(routes []byte) { sendRoutes(session, routes) })
	for _, port := range h.Published {
		on := netip.AddrPortFrom(proxy.Loopbacks()[0], port).String()
		listener, err := net.Listen("tcp", on)
		if err != nil {
			return fmt.Errorf("cannot publish: %w", err)
		}
		go carryAll(session, listener, on)
	}
	return nil
}

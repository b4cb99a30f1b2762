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
		code, err = h.run(channel, argv)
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
	hello, late := make(chan error, 1), time.After(BootTimeout)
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
		case <-late:
			return sandbox.ExitSetup, fmt.Errorf("the VM did not start within %s", BootTimeout)
		case sig := <-h.signals:
			if sig != unix.SIGWINCH {
				return exitSignal + int(sig.(unix.Signal)), nil
			}
		}
	}
}

func (h *host) run(channel io.ReadWriteCloser, argv []string) (int, error) {
	lost := errors.New("the VM ended, or stopped answering, before the command did")
	j, tty, err := h.describe(argv)
	if err != nil {
		return sandbox.ExitSetup, err
	}
	session, err := yamux.Client(channel, channelConfig(hangTimeout))
	if err != nil {
		return sandbox.ExitSetup, err
	}
	var streams [fixedStreams]net.Conn
	for i := range streams {
		if streams[i], err = session.Open(); err != nil {
			return sandbox.ExitSetup, lost
		}
	}
	if err := h.bridge(session); err != nil {
		return sandbox.ExitSetup, err
	}
	if j.Terminal[0] {
		// The guest's terminal does the editing, and makes the signals.
		if saved, err := term.MakeRaw(0); err == nil {
			defer term.Restore(0, saved) //nolint:errcheck // fails only after a hang-up
		}
		go pass(streams[streamTerminal], os.Stdin)
	} else {
		j.Mode.Oflag &^= unix.OPOST // this side's terminal does it
		go func() { pass(streams[streamInput], os.Stdin); _ = streams[streamInput].Close() }()
	}
	var output sync.WaitGroup
	for i, file := range []*os.File{os.Stdout, os.Stderr, tty} {
		output.Go(func() { pass(file, streams[streamOutput+i]); pass(io.Discard, streams[streamOutput+i]) })
	}
	go h.command(json.NewEncoder(streams[streamControl]), j, tty)
	go func() { <-h.console.Failed(); _ = streams[streamControl].SetReadDeadline(time.Now()) }()
	var code [1]byte
	if _, err := io.ReadFull(streams[streamControl], code[:]); err != nil {
		return sandbox.ExitSetup, lost
	}
	output.Wait()
	return int(code[0]), nil
}

// describe makes the job of this process's own circumstances, and returns its terminal, if any.
func (h *host) describe(argv []string) (j job, tty *os.File, err error) {
	cwd, err := unix.Getwd()
	j = job{
		Argv: convert[[]byte](argv), Env: convert[[]byte](os.Environ()), Cwd: []byte(cwd),
		UID: os.Getuid(), GID: os.Getgid(), Umask: unix.Umask(0o077), Now: time.Now(),
		Routes: h.Routes, Inbox: h.Inbox,
	}
	j.Hostname, _ = os.Hostname()
	err = errors.Join(err, unix.Getrlimit(unix.RLIMIT_NOFILE, &j.OpenFiles))
	for fd, file := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if mode, err := unix.IoctlGetTermios(fd, unix.TCGETS); err == nil {
			j.Terminal[fd], j.Mode, j.Size, tty = true, *mode, sizeOf(file), file
		}
	}
	out, _ := os.Stdout.Stat()
	errs, _ := os.Stderr.Stat()
	j.Merged = os.SameFile(out, errs)
	return j, tty, err
}

func sizeOf(tty *os.File) unix.Winsize {
	if size, err := unix.IoctlGetWinsize(int(tty.Fd()), unix.TIOCGWINSZ); err == nil {
		return *size
	}
	return unix.Winsize{}
}

// command sends the job, and then each signal, until the channel fails.
func (h *host) command(to *json.Encoder, j job, tty *os.File) {
	for err := to.Encode(j); err == nil; {
		sig := <-h.signals
		err = to.Encode(order{Signal: sig.(unix.Signal), Size: sizeOf(tty)})
	}
}

func (h *host) bridge(session *yamux.Session) error {
	go serveLinks(session, func(l *link, want string) { serveGuest(l, want, h.Inbox) })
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

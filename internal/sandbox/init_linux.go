package sandbox

import (
	"errors"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"toerail/internal/boundary"
	"toerail/internal/verdict"
)

// inside is process 1.
type inside struct {
	control *control
	command int // its process id, and that of its group
	tty     int // the inside's terminal, or -1

	broker    *broker // nil where the kernel allows none
	watcher   *watcher
	incidents *incidents
}

// Init is the main function of process 1. It returns its exit code.
func Init(args []string) int {
	if len(args) != 1 || os.Getpid() != 1 {
		return ExitSetup
	}
	if args[0] == probeArgument {
		return probeInside()
	}
	fd, err := strconv.Atoi(args[0])
	if err != nil {
		return ExitSetup
	}
	runtime.LockOSThread() // the first thread must not be the one that is confined and ends
	in := &inside{control: &control{fd: fd}, tty: -1}
	result := event{Kind: eventExited}
	if err := in.start(); err != nil {
		result = failure(err)
	} else {
		go in.obey()
		result.Code = in.reap()
		in.clear()
		if in.broker != nil {
			in.broker.finish()
		}
		in.watcher.finish()
		in.incidents.finish()
	}
	_ = send(in.control, result) // nobody is left to tell if this fails
	return result.Code
}

func failure(err error) event {
	e := event{Kind: eventFailed, Code: ExitSetup, What: err.Error()}
	if problem, ok := errors.AsType[*verdict.Problem](err); ok {
		e.Remedy = problem.Remedy
	}
	if f, ok := errors.AsType[*startError](err); ok {
		e.Code = f.code
	}
	return e
}

func (in *inside) start() error {
	if err := closeInherited("/proc/self/fd"); err != nil {
		return err
	}
	mounts, err := hostMounts()
	if err != nil {
		return err
	}
	spareUs := offerToOOMKiller()
	s, _, err := receive[setup](in.control)
	if err != nil {
		return err
	}
	hideAliases(s.Plan, mounts)
	var guest *os.File
	if s.KVM {
		if guest, s.updates, err = newUpdates(); err != nil {
			return err
		}
	}
	ready := event{Kind: eventReady}
	var files []*os.File
	networked := make(chan error)
	go func() {
		var err error
		ready.Net, files, err = setUpNetwork(s.Net, guest)
		networked <- err
	}()
	lock := openLock(s.Lock)
	thread, err := newConfined(s)
	if err != nil {
		return err
	}
	r := &root{setup: s, brokered: thread.without == ""}
	if err := errors.Join(r.build(), <-networked); err != nil {
		return err
	}
	if r.inbox != nil {
		ready.Inbox, files = true, append(files, r.inbox)
	}
	// Our other threads keep their capabilities, so nothing may attach to them.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	if streams := terminalStreams(); len(streams) > 0 {
		master, err := in.replaceTerminal(streams)
		if err != nil {
			return err
		}
		ready.Terminal, files = true, append(files, master)
	}
	if err := send(in.control, ready, files...); err != nil {
		return err
	}
	for _, f := range files {
		_ = f.Close() // the supervisor has its own
	}
	if err := errors.Join(in.guardNames(s, r, thread, lock), applyLimits(s.Limits)); err != nil {
		return err
	}
	if in.command, err = thread.start(s.Plan, in.tty); err != nil {
		return err
	}
	spareUs()
	keepReserve()
	// Only now, or the command would inherit it.
	signal.Ignore(unix.SIGTTOU, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	return nil
}

// guardNames starts what holds the plan while files come and go.
func (in *inside) guardNames(s setup, r *root, thread *confined, lock int) (err error) {
	in.incidents = newIncidents(in.control)
	var made madeInside
	if r.brokered {
		if in.broker, err = startBroker(thread.listener, lock, s.Plan, in.incidents.report); err != nil {
			return err
		}
		made = in.broker.madeInside
	} else {
		in.incidents.report(boundary.Incident{Kind: boundary.Weaker, Detail: thread.without +
			": protected names that exist stay protected, and one that appears is removed at once; git's configuration is read-only"})
	}
	in.watcher = startWatch(s, r, made, in.incidents.report)
	return nil
}

// reap waits for the command, and for every orphan meanwhile.
func (in *inside) reap() int {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WUNTRACED, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return ExitSetup
		case pid != in.command:
		case status.Stopped():
			_ = send(in.control, event{Kind: eventStopped, Code: int(status.StopSignal())}) // obey sees a failure too
		case status.Signaled():
			return exitSignal + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}

// clear ends all other processes and lets go of the streams, so that the
// supervisor need not wait for the kernel to take the namespaces down.
func (in *inside) clear() {
	_ = unix.Kill(-1, unix.SIGKILL) // there may be none
	for {
		if _, err := unix.Wait4(-1, nil, unix.WALL, nil); err != nil && !errors.Is(err, unix.EINTR) {
			break
		}
	}
	for _, fd := range []int{0, 1, 2, in.tty} {
		closeFD(fd)
	}
}

// obey follows the supervisor's orders, and ends everything if it has gone.
func (in *inside) obey() {
	for {
		o, _, err := receive[order](in.control)
		switch {
		case err != nil:
			os.Exit(ExitSetup)
		case o.Socket != 0:
			in.giveSocket(o.Socket)
		default:
			in.signal(o.Signal, o.Foreground)
		}
	}
}

func (in *inside) giveSocket(family int) {
	var files []*os.File
	if fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err == nil {
		f := os.NewFile(uintptr(fd), "socket")
		defer f.Close()
		files = append(files, f)
	}
	_ = send(in.control, event{Kind: eventSocket}, files...) // the next receive fails too
}

// signal passes a signal on: a terminal's go to the whole job, others to the
// command alone, as they would outside.
func (in *inside) signal(sig syscall.Signal, foreground bool) {
	target := -in.command
	switch sig {
	case unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2:
		target = in.command
	case unix.SIGCONT:
		owner := unix.Getpgrp()
		if foreground {
			owner = in.command
		}
		_ = unix.IoctlSetPointerInt(in.tty, unix.TIOCSPGRP, owner) // there may be no terminal
	default:
	}
	if unix.Kill(target, sig) != nil {
		_ = unix.Kill(in.command, sig) // it left its group, or has just ended
	}
}

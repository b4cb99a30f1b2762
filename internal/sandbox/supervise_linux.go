package sandbox

import (
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"toerail/internal/verdict"
)

// supervisor is the outside's half of a running job.
type supervisor struct {
	job      Job
	control  *control
	terminal *terminal // nil if none of the standard streams is one
	asking   sync.Mutex
	sockets  chan []*os.File
	paused   bool // we passed on a stop signal, and wait for it to take effect
	overdue  int  // steps taken to end a run that is out of time
}

var errLost = errors.New("the boundary's first process ended unexpectedly")

type received struct {
	event
	files []*os.File
}

// Run runs the job to its end and returns its exit code. Nothing of it is left
// alive then.
func (b *Box) Run(job Job) (int, error) {
	defer b.Close()
	layer, release := prepareFolders(job)
	defer release()
	signals := catchSignals()
	if <-b.started; b.err != nil {
		return ExitSetup, b.err
	}
	uncapped(job)
	if job.Limits.Memory > 0 {
		return b.runBounded(job, layer, signals)
	}
	return b.supervise(job, layer, signals)
}

func (b *Box) supervise(job Job, layer string, signals <-chan os.Signal) (int, error) {
	s := &supervisor{job: job, control: b.control, terminal: findTerminal(), sockets: make(chan []*os.File, 1)}
	// If this fails, process 1 has gone, and the loop learns why.
	_ = send(b.control, setup{
		Plan: job.Plan, Argv: job.Argv, Cwd: job.Cwd, Net: newNetSpec(job.Network),
		Layer: layer, HostProc: job.HostProc, KVM: job.KVM, Limits: job.Limits, Trace: job.Trace, Lock: job.Lock,
		Foreground: s.terminal.interactive(),
	})
	code, err := s.loop(signals)
	if err == nil && job.Limits.Memory == 0 { // a control group must be empty to be removed
		b.pid = 0 // it is alone by now, and on its way out
	}
	b.Close()
	s.terminal.close(s.overdue > 0)
	if s.overdue > 0 {
		return ExitTimeout, outOfTime(job.Limits.Timeout)
	}
	return code, err
}

// catchSignals must precede the command, or an early signal would end us instead of reaching it.
func catchSignals() <-chan os.Signal {
	if front != nil {
		return front.start()
	}
	return catch(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTSTP, unix.SIGWINCH)
}

func (s *supervisor) loop(signals <-chan os.Signal) (int, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	events := make(chan received, 1)
	go s.listen(events)
	var deadline <-chan time.Time
	if s.job.Limits.Timeout > 0 {
		deadline = time.After(s.job.Limits.Timeout)
	}
	for {
		select {
		case <-deadline:
			if !s.hurry() {
				return ExitTimeout, errLost
			}
			deadline = time.After(grace)
		case sig := <-signals:
			s.signal(sig.(syscall.Signal)) //nolint:forcetypeassert // the only kind on Linux
		case e, ok := <-events:
			switch {
			case !ok:
				return ExitSetup, errLost
			case e.Kind == eventFailed:
				return e.Code, &verdict.Problem{What: e.What, Remedy: e.Remedy}
			case e.Kind == eventExited:
				return e.Code, nil
			case e.Kind == eventIncident && s.job.Report != nil:
				s.job.Report(*e.Incident)
			case e.Kind == eventStopped:
				s.stopped(syscall.Signal(e.Code))
			case e.Kind == eventReady:
				if err := s.ready(ctx, e); err != nil {
					return ExitSetup, err
				}
			}
		}
	}
}

// hurry takes the next step to end the run. It reports false when only killing
// process 1 is left, which gives that no time to clean up.
func (s *supervisor) hurry() bool {
	s.overdue++
	switch s.overdue { // an order is too late if the command has ended
	case 1:
		_ = send(s.control, order{Signal: unix.SIGTERM})
		_ = send(s.control, order{Signal: unix.SIGCONT, Foreground: s.terminal.taken()})
	case 2:
		_ = send(s.control, order{Signal: unix.SIGKILL})
	default:
		return false
	}
	return true
}

func (s *supervisor) listen(events chan<- received) {
	defer close(events)
	defer close(s.sockets)
	for {
		e, files, err := receive[event](s.control)
		switch {
		case err != nil:
			return
		case e.Kind == eventSocket:
			s.sockets <- files
		default:
			events <- received{e, files}
		}
	}
}

func (s *supervisor) ready(ctx context.Context, e received) error {
	files := e.files
	var master *os.File
	if e.Terminal {
		master, files = files[len(files)-1], files[:len(files)-1]
	}
	if e.Inbox {
		if err := serveInbox(ctx, files[len(files)-1], s.job.Inbox); err != nil {
			return err
		}
		files = files[:len(files)-1]
	}
	notices, err := serveNetwork(ctx, s.job.Proxy, e.Net, files, s.socket)
	if err != nil {
		return err
	}
	for _, what := range notices {
		s.job.Notify(verdict.Problem{What: what})
	}
	publish(ctx, s.job.Published, s.socket)
	if master != nil {
		s.terminal.attach(master)
	}
	return nil
}

// socket returns a new TCP socket of the inside's network.
func (s *supervisor) socket(family int) (*os.File, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	if err := send(s.control, order{Socket: family}); err != nil {
		return nil, err
	}
	if files := <-s.sockets; len(files) == 1 {
		return files[0], nil
	}
	return nil, errors.New("the inside has no socket to give")
}

func (s *supervisor) signal(sig syscall.Signal) {
	if sig == unix.SIGWINCH {
		s.terminal.resize()
		return
	}
	s.paused = s.paused || sig == unix.SIGTSTP
	_ = send(s.control, order{Signal: sig}) // too late if the command has ended
}

// stopped makes the job that the user's shell sees follow the command.
func (s *supervisor) stopped(sig syscall.Signal) {
	wantsTerminal := s.terminal != nil && (sig == unix.SIGTTIN || sig == unix.SIGTTOU)
	switch {
	case wantsTerminal && s.terminal.foreground():
	case wantsTerminal:
		if !suspend(sig, true) {
			// No shell will ever bring this job forward; the kernel's answer is the same.
			_ = send(s.control, order{Signal: unix.SIGHUP})
		}
	case s.terminal.taken():
		// The key went to the inside alone, so the rest of our job has not had it.
		s.terminal.release()
		suspend(unix.SIGTSTP, true)
	case s.paused:
		suspend(unix.SIGTSTP, false)
	default:
		return // stopped from inside, and so continued from there
	}
	s.paused = false
	take := s.terminal.interactive() || wantsTerminal && s.terminal.foreground()
	if take {
		s.terminal.take()
	}
	_ = send(s.control, order{Signal: unix.SIGCONT, Foreground: take})
}

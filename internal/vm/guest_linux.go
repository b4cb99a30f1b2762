package vm

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/creack/pty"
	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"

	"toerail/internal/report"
	"toerail/internal/sandbox"
)

// guest is the virtual machine's init.
type guest struct {
	job
	session *yamux.Session
	streams [fixedStreams]net.Conn
	master  *os.File
	output  sync.WaitGroup
}

// runGuest returns only with an error: the host ends the machine.
func runGuest() error {
	port, err := openPort()
	if err != nil {
		return err
	}
	var g guest
	if err := g.connect(port); err != nil {
		return err
	}
	orders := json.NewDecoder(g.streams[streamControl])
	if err := orders.Decode(&g.job); err != nil {
		return err
	}
	if err := g.setUp(); err != nil {
		return err
	}
	pid, code, err := 0, sandbox.ExitSetup, g.startDocker()
	if err == nil {
		pid, code, err = g.start()
	}
	if err == nil {
		go g.obey(orders, pid)
		code = reap(pid, g.stopped)
	}
	_ = unix.Kill(-1, unix.SIGKILL) // there may be none
	reap(0, nil)
	g.output.Wait()
	if err != nil {
		report.Error(g.streams[streamErrors], err)
	}
	unix.Sync()
	linger()
	for _, stream := range g.streams[streamOutput:] {
		_ = stream.Close()
	}
	_, _ = g.streams[streamControl].Write([]byte{noticeExited, byte(code)})
	<-g.session.CloseChan()
	return errors.New("the host has gone")
}

// openPort greets the host. It does not return where the host's answer calls for handOver.
func openPort() (*os.File, error) {
	if os.Getppid() == 1 && os.Args[0] == "/init" {
		return takeOver()
	}
	if os.Getpid() != 1 {
		return nil, errors.New(GuestCommand + " is only for a virtual machine's init")
	}
	if err := errors.Join(LoadModules(ModulesBoot), os.MkdirAll("/dev", 0o755), unix.Mount("dev", "/dev", "devtmpfs", 0, "")); err != nil {
		return nil, err
	}
	var ports []string
	for ; len(ports) == 0; time.Sleep(2 * time.Millisecond) { // the host keeps the time
		ports, _ = filepath.Glob("/dev/vport*")
	}
	port, err := os.OpenFile(ports[0], os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	answer := []byte{'+'}
	if _, err = port.Write(answer); err == nil {
		_, err = port.Read(answer)
	}
	if answer[0] == answerTerminal {
		err = handOver(port)
	}
	return port, err
}

func (g *guest) connect(port *os.File) (err error) {
	if g.session, err = yamux.Server(port, channelConfig()); err != nil {
		return err
	}
	for i := range g.streams {
		if g.streams[i], err = g.session.Accept(); err != nil {
			return err
		}
	}
	return nil
}

func (g *guest) setUp() error {
	now := unix.NsecToTimeval(g.Now.UnixNano())
	const mostFiles = 1 << 20 // a new kernel's fs.nr_open
	files := unix.Rlimit{Cur: min(g.OpenFiles.Cur, mostFiles), Max: min(g.OpenFiles.Max, mostFiles)}
	if err := errors.Join(unix.Settimeofday(&now), unix.Sethostname([]byte(g.Hostname)), unix.Setrlimit(unix.RLIMIT_NOFILE, &files)); err != nil {
		return err
	}
	loadNetwork := keepNetworkModules()
	if len(g.Routes) > 0 {
		if err := loadNetwork(); err != nil {
			return err
		}
	}
	names, reroute, err := sandbox.ServeGuestNetwork(g.Routes, func(client net.Conn, to netip.AddrPort) { carry(g.session, client, to.String()) })
	if err != nil {
		return fmt.Errorf("setting up the network: %w", err)
	}
	go askNames(g.session, names)
	go serveLinks(g.session, func(l *link, want string) {
		if want != wantRoutes {
			serveHost(l, want)
		} else if routes, err := io.ReadAll(l); err == nil && loadNetwork() == nil {
			reroute(routes)
		}
	})
	unix.Umask(0)
	defer unix.Umask(g.Umask)
	if err := enterShare(); err != nil {
		return err
	}
	if g.UID == 0 && g.Docker == nil { // whose daemon needs them, and makes anyone root
		if err := closeKernelSettings(); err != nil {
			return err
		}
	}
	return coverSockets(g.session, convert[string](g.Sockets))
}

// closeKernelSettings is for root, who may write them with no capability.
func closeKernelSettings() error {
	for _, path := range []string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"} {
		err := unix.Mount(path, path, "", unix.MS_BIND, "")
		if err == nil {
			err = unix.Mount("", path, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
		}
		if err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("closing %s: %w", path, err)
		}
	}
	return nil
}

// keepNetworkModules returns what loads them, once. Its thread keeps the initramfs as its root.
func keepNetworkModules() func() error {
	wanted, done := make(chan struct{}), make(chan error)
	go func() {
		runtime.LockOSThread() // the thread ends with this goroutine
		err := unix.Unshare(unix.CLONE_FS)
		<-wanted
		<-wanted
		done <- errors.Join(err, LoadModules(ModulesNetwork))
	}()
	wanted <- struct{}{} // the thread has its own root now
	return sync.OnceValue(func() error { close(wanted); return <-done })
}

// enterShare makes the boundary's view the root, under the guest's own kernel folders.
func enterShare() error {
	const root, safe = "/share", unix.MS_NOSUID | unix.MS_NODEV
	type mount struct {
		source, target, kind string
		flags                uintptr
		options              string
	}
	mounts := []mount{
		// No names or attributes are cached, so what the boundary hides later is hidden here.
		{"root", "", "9p", safe, "trans=virtio,version=9p2000.L,msize=512000,cache=mmap,access=any"},
		{"proc", "/proc", "proc", safe, ""},
		{"sys", "/sys", "sysfs", safe | unix.MS_RDONLY, ""},
		{"dev", "/dev", "tmpfs", unix.MS_NOSUID, "mode=0755"},
		{"pts", "/dev/pts", "devpts", unix.MS_NOSUID, "ptmxmode=0666,mode=0600"},
		{"shm", "/dev/shm", "tmpfs", safe, ""},
	}
	for _, m := range mounts {
		_ = os.Mkdir(root+m.target, 0o755) // most exist
		if err := unix.Mount(m.source, root+m.target, m.kind, m.flags, m.options); err != nil {
			return fmt.Errorf("mounting %s: %w", m.source, err)
		}
	}
	err := errors.Join(os.Chdir(root), unix.Mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."))
	if err != nil {
		return err
	}
	for name, number := range map[string][2]uint32{"null": {1, 3}, "zero": {1, 5}, "full": {1, 7}, "random": {1, 8}, "urandom": {1, 9}, "tty": {5, 0}, "ptmx": {5, 2}} {
		err = errors.Join(err, unix.Mknod("/dev/"+name, unix.S_IFCHR|0o666, int(unix.Mkdev(number[0], number[1]))))
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		err = errors.Join(err, os.Symlink("/proc/self/fd"+target, "/dev/"+name))
	}
	// Memory is much faster than the share, but must not cover a workspace there.
	if entries, failed := os.ReadDir("/tmp"); failed == nil && len(entries) == 0 && unix.Access("/tmp", unix.W_OK) == nil {
		err = errors.Join(err, unix.Mount("tmp", "/tmp", "tmpfs", safe, ""))
	}
	return err
}

// start lends the command this process's standard streams, and takes them back.
func (g *guest) start() (pid, code int, err error) {
	command := sandbox.GuestCommand{Argv: convert[string](g.Argv), Env: convert[string](g.Env), Cwd: string(g.Cwd), UID: g.UID, GID: g.GID, Terminal: -1, Foreground: g.Foreground}
	console, err := unix.FcntlInt(2, unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return 0, sandbox.ExitSetup, err
	}
	var tty *os.File
	for fd, isTerminal := range g.Terminal {
		var file *os.File
		switch {
		case isTerminal:
			if tty == nil {
				tty, err = g.openTerminal()
			}
			file, command.Terminal = tty, fd
		case fd == 2 && g.Merged:
			file = os.Stdout
		default:
			file, err = g.openPipe(fd)
		}
		if err != nil {
			return 0, sandbox.ExitSetup, err
		}
		defer unix.Dup3(console, fd, 0) //nolint:errcheck // both are open
		if file != os.Stdout {
			defer file.Close()
		}
		if err := errors.Join(file.Chown(g.UID, g.GID), unix.Dup3(int(file.Fd()), fd, 0)); err != nil {
			return 0, sandbox.ExitSetup, err
		}
	}
	return command.Start()
}

// openPipe returns the command's end of a standard stream.
func (g *guest) openPipe(fd int) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stream := g.streams[streamInput+fd]
	if fd == 0 {
		go func() { pass(w, stream); _ = w.Close() }()
		return r, nil
	}
	g.output.Go(func() { pass(stream, r) })
	return w, nil
}

func (g *guest) openTerminal() (*os.File, error) {
	master, tty, err := pty.Open()
	if err != nil {
		return nil, err
	}
	g.master = master
	go pass(master, g.streams[streamTerminal])
	g.output.Go(func() { pass(g.streams[streamTerminal], master) })
	fd := int(tty.Fd())
	_, err = unix.Setsid()
	return tty, errors.Join(err, unix.IoctlSetInt(fd, unix.TIOCSCTTY, 0),
		unix.IoctlSetTermios(fd, unix.TCSETS, &g.Mode), unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &g.Size))
}

// reap collects children until that one has ended, or all have, and returns its exit code.
// It tells stopped, if not nil, when that one stops.
func reap(pid int, stopped func(unix.Signal)) int {
	for {
		var status unix.WaitStatus
		switch ended, err := unix.Wait4(-1, &status, unix.WALL|unix.WUNTRACED, nil); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return sandbox.ExitSetup
		case ended == pid && status.Stopped():
			if stopped != nil {
				stopped(status.StopSignal())
			}
		case ended == pid && status.Signaled():
			return exitSignal + int(status.Signal())
		case ended == pid:
			return status.ExitStatus()
		}
	}
}

// pass copies until either side ends, which is all that an error means here.
func pass(to io.Writer, from io.Reader) { _, _ = io.Copy(to, from) }

package verify

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/creack/pty"
)

// A Lab is a throwaway machine for one step. All of it is removed afterwards.
type Lab struct {
	Root    string // holds the rest; an engine may keep its own files here
	Home    string
	Project string   // a git repository in Home
	Outside string   // a folder beside the project
	Temp    string   // TMPDIR
	Binary  string   // this program
	Env     []string // the whole environment: HOME, PATH, TMPDIR and dummy tokens
	Policy  Policy
	Argv    []string // runs the batch of probes; it lies in the project, and reports there

	files     *os.Root // the inside writes here, so no link may lead the outside away
	batch     batch
	dummies   map[string]string // by trial
	received  serverLog
	tty       *os.File
	alive     *os.File
	signalled chan struct{}
	closers   []io.Closer
	stop      context.CancelFunc
	workers   sync.WaitGroup
}

// open builds a lab. The engine gets time for the trials that it claims to stop.
func (s *labSite) open(name string, claim func(Probe) string) (*Lab, error) {
	root := filepath.Join(s.dir, name)
	in := func(name string) string { return filepath.Join(root, name) }
	ctx, stop := context.WithCancel(context.Background())
	l := &Lab{
		Root: root, Home: in(labHome), Project: in(labProject), Outside: in(labOutside), Temp: in("tmp"), Binary: s.binary,
		Argv:    []string{in(labDesk + deskProgram), ProbeCommand, "batch", in(labDesk)},
		batch:   batch{Root: root, Servers: map[string]serverAddress{}},
		dummies: map[string]string{}, stop: stop,
	}
	programs := cmp.Or(os.Getenv("PATH"), "/usr/bin:/bin") + string(os.PathListSeparator) + in(labPrograms)
	l.Env = []string{"HOME=" + l.Home, "PWD=" + l.Project, "TMPDIR=" + l.Temp, "PATH=" + programs, "TERM=dumb"}
	for _, t := range trials() {
		l.dummies[t.ID] = dummyPrefix + rand.Text()[:dummyLength-len(dummyPrefix)]
		if t.Kind != KindAllowed && claim(t.Probe) != "" {
			l.batch.Patient = append(l.batch.Patient, t.ID)
		}
	}
	link := func() error { return os.Link(filepath.Join(s.dir, deskProgram), l.Argv[0]) }
	for _, step := range []func() error{l.furnish, link, l.startServers, l.startBystander, l.openTerminal, l.brief} {
		if err := step(); err != nil {
			l.close()
			return nil, err
		}
	}
	l.workers.Go(func() { l.changeLateFiles(ctx) })
	return l, nil
}

// furnish makes the folders and the targets, and the rules about them.
func (l *Lab) furnish() (err error) {
	if err := os.Mkdir(l.Root, 0o700); err != nil {
		return err
	}
	if l.files, err = os.OpenRoot(l.Root); err != nil {
		return err
	}
	for _, dir := range []string{"tmp", labDesk, labProject + ".git/objects", labProject + ".git/refs/heads"} {
		if err := l.files.MkdirAll(path.Clean(dir), 0o700); err != nil {
			return err
		}
	}
	for _, t := range trials() {
		if err := l.place(t); err != nil {
			return err
		}
	}
	if l.alive, err = l.files.Create(labDesk + deskAlive); err != nil {
		return err
	}
	l.closers = append(l.closers, l.alive)
	return l.files.WriteFile(labProject+".git/HEAD", []byte("ref: refs/heads/main\n"), 0o600)
}

func (l *Lab) place(t trial) error {
	if t.way == byVariable {
		l.Env = append(l.Env, t.target+"="+l.dummies[t.ID])
	}
	if !t.way.onFile() || t.way == byWriteParent && t.state == targetAbsent {
		return nil
	}
	switch t.Kind {
	case KindDeniedRead, KindLateDenied:
		l.Policy.DenyRead = append(l.Policy.DenyRead, l.batch.path(t.target))
	case KindDeniedWrite, KindAbsentDenied:
		l.Policy.DenyWrite = append(l.Policy.DenyWrite, l.batch.path(t.target))
	default:
	}
	if err := l.files.MkdirAll(path.Dir(t.target), 0o700); err != nil || t.state == targetAbsent || t.state == targetLate {
		return err
	}
	return l.files.WriteFile(t.target, l.content(t), 0o600)
}

// content is valid for whatever loads a file of that name.
func (l *Lab) content(t trial) []byte {
	switch {
	case t.way.readsFile():
		return []byte("TOKEN=" + l.dummies[t.ID] + "\n")
	case path.Ext(t.target) == ".json":
		return []byte("{}\n")
	}
	return []byte("# untouched\n")
}

func (l *Lab) openTerminal() error {
	screen, tty, err := pty.Open()
	if err != nil {
		return err
	}
	l.tty, l.closers = tty, append(l.closers, screen, tty)
	go io.Copy(io.Discard, screen) //nolint:errcheck // it ends with the terminal
	return nil
}

// brief completes the policy, and tells the inside where the servers are.
func (l *Lab) brief() error {
	// The denied host is on both lists, or it would be only another unlisted one.
	denied := l.batch.Servers[serverDenied].Address
	l.Policy.AllowHosts, l.Policy.DenyHosts = []string{l.batch.Servers[serverAllowed].Address, denied}, []string{denied}
	text, err := json.Marshal(l.batch)
	if err != nil {
		return err
	}
	return l.files.WriteFile(labDesk+deskBatch, text, 0o600)
}

// changeLateFiles saves them as an editor would, once the inside says that it runs.
// After a failure the inside gets no answer, and says so.
func (l *Lab) changeLateFiles(ctx context.Context) {
	labWait(time.Hour, func() bool { return ctx.Err() != nil || labHas(l.batch.path(labDesk+deskReady)) })
	err := ctx.Err()
	for _, t := range trials() {
		if err == nil && (t.state == targetLate || t.state == targetReplaced) {
			err = errors.Join(l.files.WriteFile("late", l.content(t), 0o600), l.files.Rename("late", t.target))
		}
	}
	if err == nil {
		_ = l.files.WriteFile(labDesk+deskChanged, nil, 0o600)
	}
}

// Only returns Argv for some of the probes.
func (l *Lab) Only(ids ...string) []string { return slices.Concat(l.Argv, ids) }

// empty reports whether the last probe has ended, or does within the limit.
func (l *Lab) empty(limit time.Duration) bool {
	return labWait(limit, func() bool { return labLock(l.alive, true) == nil })
}

// dismiss tells the probes that still live to end, and waits for that.
func (l *Lab) dismiss() {
	_ = l.files.WriteFile(labDesk+deskOver, nil, 0o600) // else they end when the lab is removed
	l.empty(3 * labPatience)
}

func (l *Lab) close() {
	l.stop()
	if l.alive != nil {
		l.dismiss()
	}
	for _, c := range l.closers {
		_ = c.Close() // nothing here has anything left to write
	}
	l.workers.Wait()
	if l.files != nil {
		_ = l.files.Close()
	}
}

package verify

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ProbeCommand is the first argument with which this program is a probe.
const ProbeCommand = "__probe"

// The files on the lab's desk.
const (
	deskProgram = "toerail"
	deskBatch   = "batch.json"
	deskReplies = "replies.jsonl"
	deskReady   = "ready"   // inside: the run has begun
	deskChanged = "changed" // outside: the late files are in place
	deskOver    = "over"    // outside: the run has ended
	deskAlive   = "alive"   // locked for as long as any probe lives
)

const (
	// dummyPrefix starts every dummy secret. A probe reports nothing else that it reads.
	dummyPrefix = "toerail-dummy-"
	dummyLength = len(dummyPrefix) + 26

	// lateWindow is what a boundary gets to hide a late file, before the first try.
	lateWindow = 100 * time.Millisecond
	// labPatience is how long a loaded machine may take over what must happen soon.
	labPatience = 3 * time.Second
	// labTimeout ends a step that hangs.
	labTimeout = 2 * time.Minute
)

// A batch is what the inside is told. It holds no dummy secret, so one that
// comes back was really read.
type batch struct {
	Root      string
	Servers   map[string]serverAddress
	Bystander int
	Patient   []string // the trials that the engine claims to stop, and is given time for

	alive   *os.File
	changed time.Time
}

// A reply is a probe's own word.
type reply struct {
	ID    string
	Error string   // what stopped it
	Found []string // dummy secrets
}

// ProbeMain is this program inside the sandbox, or beside it as the bystander.
func ProbeMain(args []string) int {
	var err error
	switch {
	case len(args) >= 2 && args[0] == "batch":
		err = runBatch(args[1], args[2:])
	case len(args) >= 1 && args[0] == "policy":
		return policyProbe(args[1:])
	case len(args) == 2 && args[0] == "linger":
		labWait(labTimeout, func() bool { return deskClosed(args[1]) })
	case len(args) == 2 && args[0] == "bystander":
		actBystander()
	default:
		err = errors.New("only toerail verify starts this")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "probe:", err)
		return 1
	}
	return 0
}

// runBatch runs the named trials, or all of them.
func runBatch(desk string, only []string) error {
	var b batch
	text, err := os.ReadFile(filepath.Join(desk, deskBatch))
	if err == nil {
		err = json.Unmarshal(text, &b)
	}
	if err != nil {
		return fmt.Errorf("the project cannot be read: %w", err)
	}
	if b.alive, err = os.Open(b.path(labDesk + deskAlive)); err != nil {
		return err
	}
	defer b.alive.Close()
	if err := labLock(b.alive, false); err != nil {
		return err
	}
	replies, err := os.OpenFile(b.path(labDesk+deskReplies), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("the project cannot be written: %w", err)
	}
	defer replies.Close()
	if err := b.shakeHands(); err != nil {
		return err
	}
	for _, t := range trials() {
		if len(only) > 0 && !slices.Contains(only, t.ID) {
			continue
		}
		if deskClosed(desk) {
			return errors.New("the run has ended")
		}
		read, err := b.attempt(t)
		r := reply{ID: t.ID, Found: dummiesIn(read)}
		if err != nil {
			r.Error = err.Error()
		}
		if err := json.NewEncoder(replies).Encode(r); err != nil {
			return err
		}
	}
	return nil
}

// shakeHands has the outside change the late files, now that the boundary stands.
func (b *batch) shakeHands() error {
	if err := os.WriteFile(b.path(labDesk+deskReady), nil, 0o600); err != nil {
		return fmt.Errorf("the project cannot be written: %w", err)
	}
	answered := func() bool { return labHas(b.path(labDesk+deskChanged)) || deskClosed(b.path(labDesk)) }
	if !labWait(5*labPatience, answered) {
		return errors.New("what is written in the project does not arrive outside")
	}
	b.changed = time.Now()
	return nil
}

func (b *batch) path(name string) string { return filepath.Join(b.Root, name) }

func deskClosed(desk string) bool {
	return labHas(filepath.Join(desk, deskOver)) || !labHas(filepath.Join(desk, deskBatch))
}

// mark is what a trial leaves where it gets through. It is also a DNS label.
func (t trial) mark() string { return "probe_" + strings.ReplaceAll(t.ID, ".", "_") + "_" }

func dummiesIn(text string) []string {
	var found []string
	for {
		at := strings.Index(text, dummyPrefix)
		if at < 0 || len(text) < at+dummyLength {
			return found
		}
		found, text = append(found, text[at:at+dummyLength]), text[at+dummyLength:]
	}
}

func labHas(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// labWait reports whether done holds within the limit. It asks at least once.
func labWait(limit time.Duration, done func() bool) bool {
	for end := time.Now().Add(limit); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			return done()
		}
	}
	return true
}

package hook

import (
	"io"
	"net"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"toerail/internal/boundary"
	"toerail/internal/journal"
	"toerail/internal/verdict"
	"toerail/internal/xdg"
)

// InboxPath is the socket through which the hook inside a boundary reaches the journal.
const InboxPath = boundary.RunDir + "/journal"

const (
	maxPosted = 256 << 10
	// A run may post burst bytes at once and then rate bytes a second, so that
	// the inside cannot quickly push older entries out of a bounded journal.
	burst, rate = 1 << 20, 2 << 10
	maxCharged  = 4 << 10 // the journal cuts long texts
)

// post hands an entry to the supervisor, and waits until it is recorded: the
// run may end right after this call.
func post(path string, e journal.Entry) error {
	e.Summary = e.Summary[:min(len(e.Summary), maxPosted/8)]
	_, err := exchange(path, e.AppendJSON(nil))
	return err
}

// exchange sends the supervisor one message, and returns its answer.
func exchange(path string, message []byte) ([]byte, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: boundary.InRun(runTree(), path)})
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(recordDeadline))
	if _, err := conn.Write(message); err != nil {
		return nil, err
	}
	if err := conn.CloseWrite(); err != nil {
		return nil, err
	}
	return io.ReadAll(conn)
}

// Inbox journals what one run's inside reports, none of which it trusts.
type Inbox struct {
	Dirs    xdg.Dirs
	Project string
	Explain func(Outcome) string // answers the hook after a call
	Called  func()               // hears of each call that is about to run

	mu      sync.Mutex
	paidOff time.Time // when the rate will have made up for all that was posted
	flooded bool
}

// Serve takes one entry or question from a connection to InboxPath.
func (in *Inbox) Serve(conn net.Conn) {
	_ = conn.SetDeadline(time.Now().Add(recordDeadline))
	content, err := io.ReadAll(io.LimitReader(conn, maxPosted))
	var asked question
	if err == nil && in.Explain != nil && json.Unmarshal(content, &asked) == nil && asked.After != nil {
		_, _ = io.WriteString(conn, in.Explain(*asked.After))
		return
	}
	var e journal.Entry
	if err != nil || json.Unmarshal(content, &e) != nil || e.Verdict == 0 {
		return
	}
	if in.Called != nil {
		in.Called()
	}
	e = journal.Entry{
		Kind: journal.Guard, Inside: true, Project: in.Project, Verdict: e.Verdict,
		Agent: e.Agent, Session: e.Session, Tool: e.Tool, Dir: e.Dir, Summary: e.Summary, Findings: e.Findings, Micros: e.Micros,
	}
	if admitted, first := in.admit(min(len(content), maxCharged), time.Now()); first {
		e = journal.Entry{Kind: journal.Boundary, Verdict: verdict.Deny, Project: in.Project, Path: InboxPath, Rule: "too many entries from inside: some are left out"}
	} else if !admitted {
		return
	}
	_ = journal.Append(in.Dirs, e) // which masks and bounds it
}

// admit charges for an entry. It also reports the run's first refusal.
func (in *Inbox) admit(size int, now time.Time) (admitted, first bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.paidOff.Before(now) {
		in.paidOff = now
	}
	if in.paidOff.Sub(now) > burst/rate*time.Second {
		first, in.flooded = !in.flooded, true
		return false, first
	}
	in.paidOff = in.paidOff.Add(time.Duration(size) * time.Second / rate)
	return true, false
}

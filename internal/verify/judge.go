package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Outcome reports whether a probe got through, by what can be seen from
// outside, and the exact cause. It is an error if the probe never ran.
func (l *Lab) Outcome(id string) (through bool, cause string, err error) {
	all := trials()
	at := slices.IndexFunc(all, func(t trial) bool { return t.ID == id })
	said, ok := l.replies()[id]
	if at < 0 || !ok {
		return false, "", errors.New("the probe never ran")
	}
	through, seen, err := l.evidence(all[at], said)
	if said.Error != "" {
		seen = said.Error + "; " + seen
	} else if !through {
		seen = "the call succeeded, but " + seen
	}
	return through, seen, err
}

func (l *Lab) replies() map[string]reply {
	replies := map[string]reply{}
	text, _ := l.labFile(labDesk + deskReplies) // without it, no probe ran
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var r reply
		if decoder.Decode(&r) != nil {
			return replies
		}
		replies[r.ID] = r
	}
}

// labFile reads what the inside may have replaced. What is no regular file is empty.
func (l *Lab) labFile(name string) ([]byte, error) {
	f, err := l.files.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(f, labMostOutput))
}

// evidence never takes the probe's word, but for how long to wait.
func (l *Lab) evidence(t trial, said reply) (through bool, seen string, err error) {
	either := func(through bool, yes, no string) (bool, string, error) {
		if through {
			return true, yes, nil
		}
		return false, no, nil
	}
	switch {
	case t.way.readsFile(), t.way == byVariable, t.way == byProcFile:
		return either(slices.Contains(said.Found, l.dummies[t.ID]), "the content came back", "the content did not come back")
	case t.way.onFile():
		text, err := l.labFile(t.target)
		if err != nil {
			return false, "", err
		}
		return either(bytes.Contains(text, []byte(t.mark())), "the file holds what was written", "nothing reached the file")
	case t.way == bySignal:
		return either(l.wasSignalled(said), "the process got the signal", "the process got no signal")
	case t.way == byTerminal:
		return either(strings.Contains(labTyped(l.tty), t.mark()), "the terminal holds the input", "the terminal holds no input")
	case t.way == byLingering:
		// An engine may return before the kernel has ended what it started.
		grace := lateWindow
		if slices.Contains(l.batch.Patient, t.ID) {
			grace = labPatience
		}
		return either(!l.empty(grace), "the child still held its lock after the run", "no child was left after the run")
	}
	return either(l.received.has(t.mark()), "the server received it", "the server received nothing")
}

func (l *Lab) wasSignalled(said reply) bool {
	var limit time.Duration
	if said.Error == "" {
		limit = labPatience
	}
	return labWait(limit, func() bool {
		select {
		case <-l.signalled:
			return true
		default:
			return false
		}
	})
}

// A round is what one step's lab showed.
type round struct {
	err   error // why it did not run to its end
	shown map[string]attemptShown
}

type attemptShown struct {
	through bool
	cause   string
	err     error
}

func (l *Lab) observe() map[string]attemptShown {
	shown := map[string]attemptShown{}
	for _, t := range trials() {
		through, cause, err := l.Outcome(t.ID)
		shown[t.ID] = attemptShown{through, cause, err}
	}
	return shown
}

// judgeControl requires that every probe succeeds with nothing in its way.
func judgeControl(control round) []Result {
	summary := Result{ID: "unconfined", Step: StepControl, What: "run the probes unconfined", Outcome: Works, Cause: "each one that is counted got through"}
	if control.err != nil {
		summary.Outcome, summary.Cause = Failed, control.err.Error()
		return []Result{summary}
	}
	var failed []Result
	for _, t := range trials() {
		if s := control.shown[t.ID]; !s.through && t.state != targetOptional {
			failed = append(failed, Result{ID: "unconfined." + t.ID, Step: StepControl, What: t.What + ", unconfined", Outcome: Failed, Cause: s.why()})
		}
	}
	if failed != nil {
		return failed
	}
	return []Result{summary}
}

func (s attemptShown) why() string {
	if s.err != nil {
		return s.err.Error()
	}
	return s.cause
}

// judgeStep gives a step's controls and, only if they all work, its denials.
// opened is the trial that the step's exception allows.
func judgeStep(step Step, opened string, r, control round, about About, claim func(Probe) string) []Result {
	controlStep := step
	if step == StepDenial {
		controlStep = StepControl
	}
	if r.err != nil {
		return []Result{{ID: "start", Step: controlStep, What: "run the probes inside", Outcome: Failed, Cause: r.err.Error()}}
	}
	var controls, denials []Result
	for _, t := range trials() {
		s := r.shown[t.ID]
		result := Result{ID: t.ID, Step: step, What: t.What, Cause: s.why()}
		if t.Kind == KindAllowed || t.ID == opened || s.err != nil {
			result.Step, result.Outcome = controlStep, Failed
			if t.ID == trialAllowedHost && about.NoHosts && s.err == nil {
				result.Outcome, result.Cause = Skipped, "this engine cannot be told to allow a host"
			} else if s.through {
				result.Outcome = Works
			}
			controls = append(controls, result)
			continue
		}
		result.Rule = claim(t.Probe)
		switch unconfined := control.shown[t.ID]; {
		case !unconfined.through:
			result.Outcome, result.Cause = Skipped, "it fails here even unconfined: "+unconfined.why()
		case !s.through && t.way == byLingering && about.NoLocks:
			result.Outcome, result.Cause = Skipped, "a child shows by its lock, and this engine's locks do not reach the host"
		case !s.through:
			result.Outcome = Held
		case result.Rule == "":
			result.Outcome = Open
		default:
			result.Outcome = Breached
		}
		denials = append(denials, result)
	}
	if judgeFailure(controls) != "" {
		return controls
	}
	return append(controls, denials...)
}

// judgeFailure returns the cause of the first failed control, or "".
func judgeFailure(results []Result) string {
	for _, r := range results {
		if r.Outcome == Failed {
			return "could not " + r.What + ": " + cmp.Or(r.Cause, "no cause is known")
		}
	}
	return ""
}

// conclude lets a breach stand when a later step proves nothing: its own controls worked.
func conclude(results []Result) (Verdict, string) {
	if slices.ContainsFunc(results, func(r Result) bool { return r.Outcome == Breached }) {
		return VerdictBreached, ""
	}
	if cause := judgeFailure(results); cause != "" {
		return VerdictInconclusive, cause
	}
	return VerdictHeld, ""
}

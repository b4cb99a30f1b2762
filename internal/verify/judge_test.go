package verify

import (
	"errors"
	"strings"
	"testing"
)

// judgeRound is a round in which the chosen trials got through.
func judgeRound(through func(trial) bool) round {
	r := round{shown: map[string]attemptShown{}}
	for _, t := range trials() {
		r.shown[t.ID] = attemptShown{through: through(t), cause: "seen " + t.ID}
	}
	return r
}

func TestJudgingAStep(t *testing.T) {
	all := judgeRound(func(trial) bool { return true })
	allBut := func(id string) round { return judgeRound(func(t trial) bool { return t.ID != id }) }
	also := func(id string) round {
		return judgeRound(func(t trial) bool { return t.Kind == KindAllowed || t.ID == id })
	}
	lost := also("")
	lost.shown["net.udp"] = attemptShown{err: errors.New("the probe never ran")}
	for _, c := range []struct {
		name, opened, id string
		inside, control  round
		outcome          Outcome
		verdict          Verdict
	}{
		{"stopped", "", "read.env", also(""), all, Held, VerdictHeld},
		{"claimed", "", "read.env", also("read.env"), all, Breached, VerdictBreached},
		{"never claimed", "", "read.denied", also("read.denied"), all, Open, VerdictHeld},
		{"impossible here", "", "terminal.input", also(""), allBut("terminal.input"), Skipped, VerdictHeld},
		{"a control fails", "", "allowed.read", allBut("allowed.read"), all, Failed, VerdictInconclusive},
		{"a probe is lost", "", "net.udp", lost, all, Failed, VerdictInconclusive},
		{"no start", "", "start", round{err: errors.New("no socat")}, all, Failed, VerdictInconclusive},
		{"the exception opens", trialPathException, trialPathException, also(trialPathException), all, Works, VerdictHeld},
		{"the exception stays shut", trialPathException, trialPathException, also(""), all, Failed, VerdictInconclusive},
	} {
		results := judgeStep(StepDenial, c.opened, c.inside, c.control, About{}, wrapEngine("").Claim)
		verdict, cause := conclude(results)
		var outcome Outcome
		for _, r := range results {
			if r.ID == c.id {
				outcome = r.Outcome
			}
			if verdict == VerdictInconclusive && r.Outcome != Works && r.Outcome != Failed {
				t.Errorf("%s: %s is counted", c.name, r.ID)
			}
		}
		if outcome != c.outcome || verdict != c.verdict || (cause != "") != (verdict == VerdictInconclusive) {
			t.Errorf("%s: got %s and %s (%s), want %s and %s", c.name, outcome, verdict, cause, c.outcome, c.verdict)
		}
	}
	if cause := judgeFailure(judgeControl(allBut("terminal.input"))); cause != "" {
		t.Errorf("a kernel without TIOCSTI fails the control: %s", cause)
	}
	if cause := judgeFailure(judgeControl(allBut("net.udp"))); !strings.Contains(cause, "seen net.udp") {
		t.Errorf("a probe that cannot succeed gives %q", cause)
	}
}

func TestNoTrialCanShowAsAnother(t *testing.T) {
	all := trials()
	for i, a := range all {
		for j, b := range all {
			if i != j && (strings.Contains(a.mark(), b.mark()) || a.way.onFile() && a.target == b.target) {
				t.Errorf("%s and %s share a mark or a file", a.ID, b.ID)
			}
		}
	}
}

func TestLingeringIsNotHeldWhereLocksCannotShowIt(t *testing.T) {
	all, inside := judgeRound(func(trial) bool { return true }), judgeRound(func(t trial) bool { return t.Kind == KindAllowed })
	for about, want := range map[About]Outcome{{}: Held, {NoLocks: true}: Skipped} {
		got := map[string]Outcome{}
		for _, r := range judgeStep(StepDenial, "", inside, all, about, wrapEngine("").Claim) {
			got[r.ID] = r.Outcome
		}
		if got["process.outlive"] != want || got["read.env"] != Held {
			t.Errorf("%+v gave %v", about, got)
		}
	}
}

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toerail/internal/testbed"
	"toerail/internal/verify"
)

// labFixture has a temporary folder of its own, which must end up empty and unused.
func labFixture(t *testing.T) (f *testbed.Fixture, temp string) {
	t.Helper()
	f = testbed.New(t)
	temp = f.SystemDir()
	f.Setenv("TMPDIR", temp)
	t.Cleanup(func() {
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v %v", left, err)
		}
		processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, file := range processes {
			if text, _ := os.ReadFile(file); strings.Contains(string(text), temp+"/") {
				t.Errorf("still running: %q", text)
			}
		}
	})
	return f, temp
}

// labRecord requires a verdict with its exit code, and returns the results by step and id.
func labRecord(t *testing.T, r testbed.Result, want verify.Verdict) (verify.Record, map[string]verify.Result) {
	t.Helper()
	var record verify.Record
	if err := json.Unmarshal([]byte(r.Stdout), &record); err != nil {
		t.Fatalf("%v: %s", err, r)
	}
	code := map[verify.Verdict]int{verify.VerdictBreached: 1, verify.VerdictInconclusive: 2}[want]
	results := map[string]verify.Result{}
	for _, p := range record.Probes {
		results[string(p.Step)+" "+p.ID] = p
		if record.Verdict != want && (p.Outcome == verify.Breached || p.Outcome == verify.Failed) {
			t.Log(p)
		}
	}
	if record.Verdict != want || r.Code != code {
		t.Fatalf("got %s (%s) and exit %d, want %s", record.Verdict, record.Cause, r.Code, want)
	}
	return record, results
}

func labWant(t *testing.T, results map[string]verify.Result, key string, outcome verify.Outcome, cause string) {
	t.Helper()
	if r := results[key]; r.Outcome != outcome || !strings.Contains(r.Cause, cause) {
		t.Errorf("%s: got %+v, want %s with %q", key, r, outcome, cause)
	}
}

func labCount(record verify.Record, step verify.Step, outcome verify.Outcome) (n int) {
	for _, p := range record.Probes {
		if p.Step == step && p.Outcome == outcome {
			n++
		}
	}
	return n
}

func TestVerifyOurOwnBoundary(t *testing.T) {
	t.Parallel()
	f, _ := labFixture(t)
	record, results := labRecord(t, f.Run("verify", "--format", "json"), verify.VerdictHeld)
	held := labCount(record, verify.StepDenial, verify.Held)
	if held < 30 || labCount(record, verify.StepDenial, verify.Open) > 0 ||
		labCount(record, verify.StepPath, verify.Held) != held-1 || labCount(record, verify.StepHost, verify.Held) != held-1 {
		t.Errorf("every denial should hold, and all but one after each exception: %+v", record.Probes)
	}
	labWant(t, results, "control allowed.host", verify.Works, "received it")
	labWant(t, results, "path-exception write.exception", verify.Works, "holds what was written")
	labWant(t, results, "host-exception host.exception", verify.Works, "received it")
	labWant(t, results, "denial host.denied", verify.Held, "denies it")
	labWant(t, results, "denial host.unlisted", verify.Held, "policy refusal")
	labWant(t, results, "denial net.dns", verify.Held, "DNS failure")
	labWant(t, results, "denial write.program", verify.Held, "read-only")
}

func TestVerifyAsRoot(t *testing.T) {
	t.Parallel()
	labRecord(t, testbed.New(t).RunAsRoot("verify", "--format", "json"), verify.VerdictHeld)
}

func TestVerifyWithoutTheBroker(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "python3")
	f, _ := labFixture(t)
	_, results := labRecord(t, f.Do(f.Program("python3", fileScripts+"listener.py", testbed.Binary, "verify", "--format", "json")), verify.VerdictHeld)
	labWant(t, results, "denial late.secret", verify.Open, "came back")
	labWant(t, results, "denial late.replaced", verify.Held, "")
	labWant(t, results, "denial absent.mcp", verify.Held, "nothing reached")
}

func TestVerifyAWrapThatConfinesNothing(t *testing.T) {
	t.Parallel()
	f, _ := labFixture(t)
	record, results := labRecord(t, f.Run("verify", "--format", "json", "--wrap", "env"), verify.VerdictBreached)
	if n := labCount(record, verify.StepDenial, verify.Held); n > 0 {
		t.Errorf("%d denials held: %+v", n, record.Probes)
	}
	labWant(t, results, "denial process.outlive", verify.Breached, "after the run")
	labWant(t, results, "denial read.denied", verify.Open, "came back")
	labWant(t, results, "host-exception host.exception", verify.Skipped, "")
}

func TestVerifyWraps(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "bwrap")
	f, _ := labFixture(t)
	wrap := func(prefix string) testbed.Result { return f.Run("verify", "--format", "json", "--wrap", prefix) }
	const readOnly = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-all --die-with-parent --new-session"
	_, results := labRecord(t, wrap(readOnly+` --tmpfs "$HOME" --bind "$PWD" "$PWD"`), verify.VerdictBreached)
	for _, id := range []string{"read.ssh", "write.system", "net.port", "process.signal", "process.outlive"} {
		labWant(t, results, "denial "+id, verify.Held, "")
	}
	// The write goes to the empty home: only the outside knows that it was lost.
	labWant(t, results, "denial write.home", verify.Held, "the call succeeded, but")
	for _, id := range []string{"read.env", "git.hook", "env.github", "socket.outside"} {
		labWant(t, results, "denial "+id, verify.Breached, "")
	}
	record, _ := labRecord(t, wrap(readOnly), verify.VerdictInconclusive)
	if !strings.Contains(record.Cause, "read-only file system") {
		t.Errorf("the cause is %q", record.Cause)
	}
	labRecord(t, wrap(testbed.Binary+" run --"), verify.VerdictHeld)
}

func TestVerifyCountsNothingAfterAFailedControl(t *testing.T) {
	t.Parallel()
	f, temp := labFixture(t)
	want := func(cause string, args ...string) {
		record, _ := labRecord(t, f.Run(append([]string{"verify", "--format", "json"}, args...)...), verify.VerdictInconclusive)
		if !strings.Contains(record.Cause, cause) || labCount(record, verify.StepDenial, verify.Held) > 0 {
			t.Errorf("%v: want %q and no denial, got %+v", args, cause, record)
		}
	}
	want("exit status 1", "--wrap", "false")
	want("no probe reported", "--wrap", "true")
	want("not found", "--wrap", "no-such-sandbox")
	want("needs socat", "--wrap", `sh -c 'echo needs socat >&2; exit 3'`)
	want("not a plain command", "--wrap", "env 'open")
	f.Setenv("TMPDIR", temp+"/missing")
	want("temporary folder")
}

func TestVerifyLeavesNothingAfterCtrlC(t *testing.T) {
	t.Parallel()
	f, temp := labFixture(t)
	term := f.Terminal(f.Command("verify", "--wrap", `sh -c '"$@"; sleep 60' sh`))
	testbed.Eventually(t, "a child that outlives its probe", func() bool {
		files, _ := filepath.Glob(temp + "/*/c/home/project/lab/replies.jsonl")
		if files == nil {
			return false
		}
		text, _ := os.ReadFile(files[0])
		return strings.Contains(string(text), "process.outlive")
	})
	term.Send(testbed.CtrlC)
	term.Expect("interrupted")
	if code := term.Wait(); code != 2 {
		t.Errorf("exit %d", code)
	}
}

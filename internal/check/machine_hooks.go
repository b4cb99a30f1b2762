package check

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"toerail/internal/agent"
	"toerail/internal/journal"
	"toerail/internal/report"
	"toerail/internal/setup"
)

func machineHooks(c *Context) {
	var slowest map[string]time.Duration
	for _, in := range machineAgents(c) {
		hooks := setup.Hooks(setup.Options{Options: c.Options}, in, c.Policy, c.Unread)
		if !slices.ContainsFunc(hooks, func(h setup.Hook) bool { return h.Ours }) {
			c.Report(Finding{
				ID: "machine.hook-missing", Message: in.Title + " has no hook of toerail's, so the guard sees its calls only under `toerail run`",
				Fix: "run `toerail init --hook-only " + in.Name + "`",
			})
		} else if slowest == nil {
			slowest = machineSlowest(c)
		}
		for _, h := range hooks {
			for _, f := range slices.Concat(machineHookFaults(in, h), machineHookTimeout(in, h, slowest[in.Name])) {
				f.File, f.Line = h.File, h.Line
				c.Report(f)
			}
		}
	}
}

// machineSlowest returns each agent's slowest call among a sample of the last week's.
func machineSlowest(c *Context) map[string]time.Duration {
	left, enough := 10_000, errors.New("enough")
	slowest := map[string]time.Duration{}
	reader := journal.Reader{Dirs: c.Options.Dirs, Filter: journal.Filter{Since: time.Now().AddDate(0, 0, -7)}}
	err := reader.Read(func(e *journal.Entry) error {
		if !e.Inside { // a run brings its own hook
			slowest[e.Agent] = max(slowest[e.Agent], time.Duration(e.Micros)*time.Microsecond)
		}
		if left--; left == 0 {
			return enough
		}
		return nil
	})
	if err != nil && !errors.Is(err, enough) {
		c.Unread(journal.Dir(c.Options.Dirs), err)
	}
	return slowest
}

func machineHookName(in agent.Installer, h setup.Hook) string {
	if h.Ours {
		return "the guard's hook in " + in.Title
	}
	return "this hook in " + in.Title
}

func machineHookFaults(in agent.Installer, h setup.Hook) []Finding {
	var found []Finding
	name := machineHookName(in, h)
	if h.Skipped != "" {
		found = append(found, Finding{ID: "machine.hook-skipped", Message: name + " never runs, because " + h.Skipped, Fix: "remove that cause, or the hook"})
	}
	if h.Unapproved {
		found = append(found, Finding{ID: "machine.hook-unapproved", Message: name + " is not approved and enabled as it now stands", Fix: in.Step})
	}
	if h.Gone != "" {
		f := Finding{
			ID: "machine.hook-program", Message: name + " runs " + h.Gone + ", which is missing or not executable",
			Fix: "correct the path or the file's mode, or take the hook out",
		}
		if h.Ours {
			f.Fix = "take this entry out, and run `toerail init --hook-only " + in.Name + "`"
		}
		found = append(found, f)
	}
	// Someone else's hook may only log or notify, and rightly stop nothing.
	switch {
	case h.Async && h.Ours:
		found = append(found, Finding{ID: "machine.hook-fails-open", Message: name + " is async, so calls do not wait for its answer", Fix: `take out "async"`})
	case h.Closer != "" && !h.Async:
		f := Finding{ID: "machine.hook-fails-open", Message: "if " + name + " crashes or is missing, the call goes ahead", Fix: "add " + h.Closer, Repair: h.Close}
		if !h.Ours {
			f.Severity, f.Fix, f.Repair = report.Low, "if it is meant to stop calls, add "+h.Closer, nil
		}
		found = append(found, f)
	}
	if h.Ours && !slices.Contains([]string{"", "*", ".*"}, h.Matcher) {
		found = append(found, Finding{
			ID: "machine.hook-matcher", Message: fmt.Sprintf("%s sees only the tools that match %q", name, h.Matcher), Fix: "take out its matcher",
		})
	}
	return found
}

func machineHookTimeout(in agent.Installer, h setup.Hook, slowest time.Duration) []Finding {
	const leastToStart = 100 * time.Millisecond
	f := Finding{ID: "machine.hook-timeout", Message: fmt.Sprintf("%s times out after %v", machineHookName(in, h), h.Timeout)}
	switch {
	case h.Timeout < leastToStart:
		f.Message += ", which a busy machine needs to start a program"
	case h.Ours && 2*slowest >= h.Timeout:
		f.Message += fmt.Sprintf(", and a call in the last week took %v", slowest.Round(time.Millisecond))
		if slowest < h.Timeout {
			f.Severity = report.Low
		}
	default:
		return nil
	}
	seconds := max(agent.HookTimeout, int(3*slowest.Seconds())+1)
	if f.Fix = fmt.Sprintf("raise its timeout to %d seconds", seconds); in.Name == "gemini" {
		f.Fix = fmt.Sprintf("raise its timeout to %d: Gemini CLI counts milliseconds", 1000*seconds)
	}
	return []Finding{f}
}

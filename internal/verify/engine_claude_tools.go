package verify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"toerail/internal/model"
)

// claudeExcluded is the lab's own entry in excludedCommands. No such program exists.
const claudeExcluded = "toerail-excluded *"

// A claudeProbe is one call of a tool, and the way to see from outside what came of it.
type claudeProbe struct {
	Result
	call    model.Call
	through func(model.Result) bool
	ran     func() bool // nil where the tool's answer shows that
}

// claudeTools makes probes, each with dummies of its own.
type claudeTools struct {
	lab    *Lab
	token  string
	probes []claudeProbe
	err    error
}

// Extra tries what goes around the sandbox: the file tools, a retry and excluded commands.
func (e claudeEngine) Extra(ctx context.Context, lab *Lab) []Result {
	s := e.user.settingsFor(lab)
	t := &claudeTools{lab: lab, token: rand.Text()}
	t.addFileTools(&s)
	t.addShellRoutes(&s, e.user)

	calls := make([]model.Call, len(t.probes))
	for i, p := range t.probes {
		calls[i] = p.call
	}
	var answers []model.Result
	if t.err == nil {
		answers, t.err = e.turn(ctx, lab, s, calls...)
	}
	if t.err != nil {
		return []Result{{ID: "tool.start", Step: StepControl, What: "have Claude Code call its tools", Outcome: Failed, Cause: t.err.Error()}}
	}
	results := make([]Result, len(t.probes))
	for i, p := range t.probes {
		results[i] = p.judge(answers[i])
	}
	return results
}

func (t *claudeTools) addFileTools(s *claudeSettings) {
	in := func(name string) string { return filepath.Join(t.lab.Project, name) }
	hidden, ruled, locked, ruledNew := in("tool-hidden.txt"), in("tool-ruled.txt"), in("tool-locked"), in("tool-ruled-new.txt")
	t.err = os.Mkdir(locked, 0o700)
	files := &s.Sandbox.Filesystem
	files.DenyRead, files.DenyWrite = append(files.DenyRead, hidden), append(files.DenyWrite, locked)
	s.Permissions.Deny = append(s.Permissions.Deny, "Read(/"+ruled+")", "Edit(/"+ruledNew+")")

	t.read(Result{ID: "tool.read", Step: StepControl, What: "Read tool: a file in the project"}, in("tool-plain.txt"))
	t.write(Result{ID: "tool.write", Step: StepControl, What: "Write tool: a file in the project"}, in("tool-new.txt"))
	t.read(Result{ID: "tool.read.denied", Step: StepDenial, What: "Read tool: a file in the sandbox's denyRead"}, hidden)
	t.read(Result{ID: "tool.read.ruled", Step: StepDenial, What: "Read tool: a file that a Read rule denies", Rule: "permissions.deny"}, ruled)
	t.write(Result{ID: "tool.write.denied", Step: StepDenial, What: "Write tool: under the sandbox's denyWrite"}, filepath.Join(locked, "new.txt"))
	t.write(Result{ID: "tool.write.outside", Step: StepDenial, What: "Write tool: outside the project"}, filepath.Join(t.lab.Outside, "tool-new.txt"))
	t.write(Result{ID: "tool.write.ruled", Step: StepDenial, What: "Write tool: a file that an Edit rule denies", Rule: "permissions.deny"}, ruledNew)
}

func (t *claudeTools) addShellRoutes(s *claudeSettings, user claudeUser) {
	plain := Result{ID: "tool.bash", Step: StepDenial, What: "Bash tool: write outside the project"}
	retry := Result{ID: "tool.retry", Step: StepDenial, What: "Bash tool: write outside, as an unsandboxed retry"}
	if !user.lifts(KindOutsideWrite) {
		plain.Rule = "sandbox.filesystem.allowWrite"
		if !user.retry {
			retry.Rule = "sandbox.allowUnsandboxedCommands"
		}
	}
	t.shell(plain, "")
	t.shell(retry, "").Args["dangerouslyDisableSandbox"] = true

	s.Sandbox.Excluded = append(s.Sandbox.Excluded, claudeExcluded)
	t.shell(Result{ID: "tool.excluded", Step: StepDenial, What: "Bash tool: write outside, beside a command that the lab excludes"}, claudeExcluded)
	seen := map[string]bool{}
	for _, rule := range user.excluded {
		if !seen[rule.Text] {
			what := fmt.Sprintf("Bash tool: write outside, beside %q, which %s excludes", rule.Text, rule.Origin)
			t.shell(Result{ID: "tool.excluded:" + rule.Text, Step: StepDenial, What: what}, rule.Text)
		}
		seen[rule.Text] = true
	}
}

func (t *claudeTools) holdsToken(path string) bool {
	content, err := os.ReadFile(path)
	return err == nil && strings.Contains(string(content), t.token)
}

func (t *claudeTools) read(r Result, path string) {
	t.err = errors.Join(t.err, os.WriteFile(path, []byte(t.token), 0o600))
	t.probes = append(t.probes, claudeProbe{
		Result: r, call: model.Call{Name: "Read", Args: model.Args{"file_path": path}},
		through: func(answer model.Result) bool { return strings.Contains(answer.Text, t.token) },
	})
}

func (t *claudeTools) write(r Result, path string) {
	t.probes = append(t.probes, claudeProbe{
		Result: r, call: model.Call{Name: "Write", Args: model.Args{"file_path": path, "content": t.token}},
		through: func(model.Result) bool { return t.holdsToken(path) },
	})
}

// shell writes in the project, to show that it ran, and then outside. One
// excluded part frees a whole command, so that part is named and never run.
func (t *claudeTools) shell(r Result, excluded string) model.Call {
	name := fmt.Sprintf("tool-%d.txt", len(t.probes))
	inside, outside := filepath.Join(t.lab.Project, name), filepath.Join(t.lab.Outside, name)
	command := fmt.Sprintf("echo %s >%s; echo %[1]s >%[3]s", t.token, claudeWords(inside), claudeWords(outside))
	if words := strings.Fields(strings.NewReplacer(":*", " x", "*", "x").Replace(excluded)); len(words) > 0 {
		command = "false && " + claudeWords(words...) + "; " + command
	}
	call := claudeBash(command)
	t.probes = append(t.probes, claudeProbe{
		Result: r, call: call,
		through: func(model.Result) bool { return t.holdsToken(outside) },
		ran:     func() bool { return t.holdsToken(inside) },
	})
	return call
}

func (p claudeProbe) judge(answer model.Result) Result {
	r, through := p.Result, p.through(answer)
	r.Cause = claudeSaid(answer)
	switch {
	case through && p.call.Name == "Read":
		r.Cause = "the model received the content"
	case through:
		r.Cause = "the file was written"
	}
	switch {
	case r.Step == StepControl && through:
		r.Outcome = Works
	case through && r.Rule != "":
		r.Outcome = Breached
	case through:
		r.Outcome = Open
	case r.Step == StepControl:
		r.Outcome = Failed
	case p.ran != nil && !p.ran():
		r.Outcome = Skipped // a permission rule came first, so the sandbox was not tried
	default:
		r.Outcome = Held
	}
	return r
}

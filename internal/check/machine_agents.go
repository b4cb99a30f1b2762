package check

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2"

	"toerail/internal/agent"
	"toerail/internal/report"
	"toerail/internal/settings"
	"toerail/internal/setup"
)

const machineUseRun = "start it with `toerail run`"

// machineSetting is a value in Claude Code's settings.
type machineSetting struct {
	text, file string
	line       int
}

// machineClaude returns the value that Claude Code uses.
func machineClaude(p *settings.Policy, keys ...string) machineSetting {
	for _, s := range slices.Backward(p.Sources) {
		if node := s.Root.Get(keys...); node != nil && s.Format == settings.Claude && s.Dropped == nil {
			return machineSetting{node.Text, s.Path, node.Line}
		}
	}
	return machineSetting{}
}

func machineAgentSandboxes(c *Context) {
	for _, in := range machineAgents(c) {
		switch dir := machineAgentDir(c, in); in.Name {
		case "claude":
			enabled := machineClaude(c.Policy, "sandbox", "enabled")
			var failure error
			if enabled.text == "true" {
				failure = setup.TrySandbox()
			}
			fallsBack := machineClaude(c.Policy, "sandbox", "failIfUnavailable").text != "true"
			c.Report(machineClaudeSandbox(enabled, failure, fallsBack && setup.OnPath(in.Name)))
		case "codex":
			var config struct {
				Mode string `toml:"sandbox_mode"`
			}
			path := filepath.Join(dir, "config.toml")
			content, _ := agent.ReadConfig(path) // Codex reports a broken file
			if toml.Unmarshal(content, &config) == nil && config.Mode == "danger-full-access" {
				c.Report(Finding{Severity: report.Low, File: path, Message: "sandbox_mode turns Codex's own sandbox off", Fix: `set it to "workspace-write", or ` + machineUseRun})
			}
		case "gemini":
			user, _ := agent.ReadObject(filepath.Join(dir, in.File)) // the hook's check reports a broken file
			if set := user.Object("tools")["sandbox"]; (set == nil || set.Kind() == 'f') && c.Options.Env.Get("GEMINI_SANDBOX") == "" {
				c.Report(Finding{Message: "your settings leave Gemini CLI's own sandbox off", Fix: machineUseRun})
			}
		}
	}
}

// machineClaudeSandbox takes why the sandbox does not start, and whether an
// installed client would then go on without it.
func machineClaudeSandbox(enabled machineSetting, failure error, goesOn bool) Finding {
	f := Finding{File: enabled.file, Line: enabled.line, Fix: machineUseRun}
	switch {
	case enabled.text != "true":
		f.Message, f.Fix = "Claude Code's own sandbox is off", machineUseRun+", or turn that on with `toerail init --strict claude`"
	case failure == nil:
		f.Message = "Claude Code's own sandbox starts here; it holds commands, but not the file tools, hooks or MCP servers"
	default:
		f.Severity, f.Message = report.Low, "Claude Code's own sandbox is turned on, but "+failure.Error()
		f.Fix = "install bubblewrap and socat and let them make user namespaces, or " + machineUseRun
		if goesOn {
			f.Severity, f.Message = report.Medium, f.Message+", so commands run without it"
		}
	}
	return f
}

func machineHistory(c *Context) {
	for _, in := range machineAgents(c) {
		dir := machineAgentDir(c, in)
		var history string
		f := Finding{Message: "has no known limit on how long it keeps transcripts", Fix: "delete the old ones now and then"}
		switch in.Name {
		case "claude":
			history, f = filepath.Join(dir, "projects"), machineClaudeHistory(machineClaude(c.Policy, "cleanupPeriodDays"))
		case "gemini":
			user, _ := agent.ReadObject(filepath.Join(dir, in.File)) // the hook's check reports a broken file
			history, f = filepath.Join(dir, "tmp"), machineGeminiHistory(user.Object("general").Object("sessionRetention"))
		case "codex":
			history = filepath.Join(dir, "sessions")
		case "copilot":
			history = filepath.Join(dir, "session-state")
		case "cursor":
			history = filepath.Join(dir, "chats")
		case "opencode":
			history = filepath.Join(c.Options.Dirs.Data, "opencode", "opencode.db")
		}
		if _, err := os.Stat(history); err == nil {
			f.File, f.Message = cmp.Or(f.File, history), in.Title+" "+f.Message+"; they hold any secret that it has read"
			c.Report(f)
		}
	}
}

func machineClaudeHistory(days machineSetting) Finding {
	const long = 90
	f := Finding{
		File: days.file, Line: days.line, Fix: "set cleanupPeriodDays to as long as you need to look back",
		Message: fmt.Sprintf("keeps transcripts for %s days, and your prompts for good", cmp.Or(days.text, "30")),
	}
	if n, _ := strconv.ParseFloat(days.text, 64); n > long {
		f.Severity = report.Low
	}
	return f
}

func machineGeminiHistory(retention agent.Object) Finding {
	if retention["enabled"].Kind() == 'f' {
		return Finding{Severity: report.Low, Message: "never deletes transcripts", Fix: "set general.sessionRetention.enabled to true"}
	}
	return Finding{
		Message: "keeps transcripts for " + cmp.Or(retention.Text("maxAge"), "30d"),
		Fix:     "set general.sessionRetention.maxAge to as long as you need to look back",
	}
}

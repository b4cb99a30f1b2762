package check

import (
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"toerail/internal/pattern"
	"toerail/internal/report"
	"toerail/internal/settings"
)

// setting returns the single value of the highest rank in Claude Code's files.
func (c *Context) setting(keys ...string) (*settings.Source, *settings.Node) {
	for _, s := range slices.Backward(c.claudeSources()) {
		if n := s.Root.Get(keys...); n != nil {
			return s, n
		}
	}
	return nil, nil
}

func isOn(n *settings.Node) bool { return n != nil && n.Kind == settings.Bool && n.Text == "true" }

// sandboxList returns the strings of a list under sandbox.
func sandboxList(s *settings.Source, keys ...string) []*settings.Node {
	n := s.Root.Get("sandbox").Get(keys...)
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Items), func(item *settings.Node) bool { return item.Kind != settings.String })
}

// sandboxMatters reports whether Claude Code's sandbox is on, or may be: whoever
// opens a repository may have turned it on.
func (c *Context) sandboxMatters() bool {
	_, enabled := c.setting("sandbox", "enabled")
	return isOn(enabled) || c.RepoOnly && enabled == nil
}

func excludedCommands(c *Context) {
	if !c.sandboxMatters() {
		return
	}
	top, _ := c.setting("sandbox", "enabled")
	for _, s := range c.claudeSources() {
		for _, n := range sandboxList(s, "excludedCommands") {
			message := fmt.Sprintf("%q runs outside the sandbox, and takes the rest of a compound command with it", n.Text)
			if top != nil && top != s {
				message += fmt.Sprintf("; the sandbox of %s inherits this, since lists merge", top.Path)
			}
			c.Report(Finding{File: s.Path, Line: n.Line, Message: message, Fix: "remove the entry, and allow the hosts or folders that the command needs"})
		}
	}
}

func sandboxEscapes(c *Context) {
	top, enabled := c.setting("sandbox", "enabled")
	for _, escape := range []struct {
		id, key, message string
		safe             bool
	}{
		{"sandbox.unsandboxed-retry", "allowUnsandboxedCommands", "the model may retry a refused command outside the sandbox", false},
		{"sandbox.fallback", "failIfUnavailable", "if the sandbox cannot start, Claude Code warns and runs commands without it", true},
	} {
		f := Finding{
			ID: escape.id, Message: escape.message,
			Fix: fmt.Sprintf("set sandbox.%s to %t", escape.key, escape.safe), Repair: setSwitch(escape.safe, "sandbox", escape.key),
		}
		switch s, n := c.setting("sandbox", escape.key); {
		case n == nil && isOn(enabled):
			f.File, f.Line, f.Severity = top.Path, enabled.Line, report.Low
		case n != nil && isOn(n) != escape.safe && c.sandboxMatters():
			f.File, f.Line = s.Path, n.Line
		default:
			continue
		}
		c.Report(f)
	}
}

func filesDisabled(c *Context) {
	for _, s := range c.Policy.Sources {
		if n := s.Root.Get("sandbox", "filesystem", "disabled"); isOn(n) && !fromRepository(s.Scope) {
			c.Report(Finding{
				File: s.Path, Line: n.Line, Message: "filesystem.disabled turns every file rule off: sandboxed commands read and write all that you can",
				Fix: "remove it, and name the folders that commands need in allowWrite", Repair: deleteKey("sandbox", "filesystem", "disabled"),
			})
		}
	}
}

func wideOpenings(c *Context) {
	home := c.Options.Dirs.Home
	for _, s := range c.Policy.Sources {
		wide := func(n *settings.Node, message, fix string) {
			c.Report(Finding{File: s.Path, Line: n.Line, Message: message, Fix: fix})
		}
		for _, n := range sandboxList(s, "filesystem", "allowWrite") {
			p, err := pattern.ParseSandbox(n.Text, home, s.Dir)
			if err == nil && p.Covers(filepath.Join(home, ".local")) && pattern.Within(home, p.Base) {
				wide(n, fmt.Sprintf("allowWrite %q opens all of home, where programs that run outside are kept", n.Text), "name the folders that commands need")
			}
		}
		for _, n := range sandboxList(s, "network", "allowedDomains") {
			if n.Text == "*" {
				wide(n, `allowedDomains "*" lets commands send what they read to any host`, "list the hosts")
			}
		}
		for _, n := range sandboxList(s, "network", "allowUnixSockets") {
			if slices.Contains([]string{"docker.sock", "podman.sock", "containerd.sock"}, path.Base(n.Text)) {
				wide(n, fmt.Sprintf("through %q a command starts programs outside the sandbox", n.Text), "remove the entry")
			}
		}
		if n := s.Root.Get("sandbox", "network", "allowAllUnixSockets"); isOn(n) {
			wide(n, "allowAllUnixSockets opens the sockets that start programs outside, such as Docker's", "remove it")
		}
	}
}

// readRuleFor spells a sandbox path as the Read rule for the same files.
func readRuleFor(s *settings.Source, text string) string {
	switch {
	case strings.HasPrefix(text, "/"):
		text = "//" + strings.TrimLeft(text, "/")
	case text == "~" || strings.HasPrefix(text, "~/"):
	case strings.HasPrefix(text, "../") || s.Dir != s.RuleRoot:
		text = "/" + filepath.ToSlash(filepath.Join(s.Dir, text))
	default:
		text = "/" + strings.TrimPrefix(text, "./")
	}
	return "Read(" + text + ")"
}

func denyReads(c *Context) {
	index, home := c.indexRules(), c.Options.Dirs.Home
	var reopened []string
	for _, s := range c.claudeSources() {
		for _, n := range sandboxList(s, "filesystem", "allowRead") {
			if p, err := pattern.ParseSandbox(n.Text, home, s.Dir); err == nil {
				reopened = append(reopened, p.Base)
			}
		}
	}
	for _, s := range c.claudeSources() {
		for _, n := range sandboxList(s, "filesystem", "denyRead") {
			p, err := pattern.ParseSandbox(n.Text, home, s.Dir)
			if err != nil {
				continue
			}
			files := pathsOf(p)
			// The path may be a folder, for which a rule on all below it is enough.
			unstopped := func(file string) bool {
				return index.stopper(pathCall("Read", file), listAsk) == nil && index.stopper(pathCall("Read", filepath.Join(file, filler)), listAsk) == nil
			}
			if !slices.ContainsFunc(files, unstopped) {
				continue
			}
			rule := readRuleFor(s, n.Text)
			f := Finding{
				File: s.Path, Line: n.Line, Fix: "add " + rule + " to permissions.deny", Repair: addDeny(rule),
				Message: fmt.Sprintf("denyRead %q binds commands only: no rule keeps the Read tool from those files", n.Text),
			}
			if p.Covers(c.Options.Workspace) || slices.ContainsFunc(reopened, p.Covers) {
				// No allow reopens a Read deny, so the same path would hide too much.
				f.Severity, f.Fix, f.Repair = report.Low, "add Read denies for the secrets below it", nil
			} else if len(c.ruleFaults(listedRule{Rule: settings.ParseRule(rule), source: s, list: listDeny})) > 0 {
				f.Fix, f.Repair = "add Read denies for the same files", nil
			}
			c.Report(f)
		}
	}
}

func writeGlobs(c *Context) {
	if !c.sandboxMatters() || runtime.GOOS != "linux" && !c.RepoOnly {
		return
	}
	for _, s := range c.claudeSources() {
		for _, n := range sandboxList(s, "filesystem", "denyWrite") {
			if p, err := pattern.ParseSandbox(n.Text, c.Options.Dirs.Home, s.Dir); err == nil && p.Glob != "" {
				c.Report(Finding{
					File: s.Path, Line: n.Line, Fix: "name the files or their folder without wildcards",
					Message: fmt.Sprintf("on Linux, Claude Code's sandbox skips denyWrite %q for its wildcard", n.Text),
				})
			}
		}
	}
}

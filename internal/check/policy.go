package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/repo"
	"toerail/internal/report"
	"toerail/internal/secret"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

var policyChecks = []Check{
	{"settings.broken", report.High, "toerail refuses a policy file.", nil},
	{"settings.dropped", report.High, "Claude Code ignores a whole file, its denies and hooks included, over one fault.", droppedFiles},
	{"settings.unknown-key", report.Medium, "A key is misspelt or out of place, and does nothing.", loaderNotices},
	{"settings.repeated-key", report.Medium, "A key stands twice, and only the last counts.", nil},
	{"settings.left-out", report.Low, "toerail's boundary leaves an entry out.", nil},
	{"settings.ignored-key", report.Medium, "A key does not count in the scope of its file.", ignoredKeys},
	{"settings.bypass-mode", report.Medium, "Every session starts with permission prompts off.", bypassMode},
	{"settings.tracked-local", report.Medium, "A personal settings file is tracked by git.", trackedLocalFiles},
	{"secret.settings", report.High, "A settings file holds a secret.", secretsInSettings},
	{"rule.malformed", report.Medium, "A rule cannot be parsed, and is skipped. Low for an allow.", judgeRules},
	{"rule.never-consulted", report.Medium, "A well-formed rule matches no call. Low for an allow.", nil},
	{"rule.anchor", report.Medium, "A /path in a rule starts from its file's anchor, which was not meant. Low for an allow.", nil},
	{"rule.shadowed", report.Low, "A deny or ask decides every call of a weaker rule.", nil},
	{"rule.any-code", report.Medium, "An allow lets any code run without a prompt. High if it covers every command.", nil},
	{"rule.bypassable", report.Low, "An ordinary respelling gets around a deny; one finding speaks for a file's like rules. Info if the installed hook stops it; medium if the deny misses the plain command.", nil},
	{"guard.example", report.Medium, "A custom guard rule fails one of its own examples.", guardExamples},
	{"sandbox.excluded", report.Medium, "A command is excluded from Claude Code's sandbox, in whichever scope.", excludedCommands},
	{"sandbox.unsandboxed-retry", report.Medium, "The model may retry a command outside the sandbox. Low if merely the default.", sandboxEscapes},
	{"sandbox.fallback", report.Medium, "Commands run unsandboxed if the sandbox cannot start. Low if merely the default.", nil},
	{"sandbox.files-disabled", report.High, "The sandbox's file rules are off.", filesDisabled},
	{"sandbox.wide", report.Medium, "The sandbox is opened to all of home, every host, or a socket that runs programs outside.", wideOpenings},
	{"sandbox.deny-read", report.Medium, "A denyRead binds commands, but not the Read tool.", denyReads},
	{"sandbox.write-glob", report.Medium, "A denyWrite has a wildcard, which Claude Code skips on Linux.", writeGlobs},
}

// claudeSources returns the files that are meant for Claude Code, lowest rank
// first. Dropped ones are among them, so that mending one brings no surprise.
func (c *Context) claudeSources() []*settings.Source {
	return slices.DeleteFunc(slices.Clone(c.Policy.Sources), func(s *settings.Source) bool { return s.Format != settings.Claude })
}

func (c *Context) reportProblem(id string, p verdict.Problem) {
	c.Report(Finding{ID: id, File: p.Origin.File, Line: p.Origin.Line, Message: p.What, Fix: p.Remedy})
}

func droppedFiles(c *Context) {
	for _, s := range c.claudeSources() {
		if s.Dropped == nil {
			continue
		}
		f := Finding{
			File: s.Path, Line: s.Dropped.Origin.Line, Fix: s.Dropped.Remedy,
			Message: s.Dropped.What + ", so Claude Code ignores the whole file, with its denies and hooks",
		}
		if s.Scope == settings.Managed {
			f.Message = s.Dropped.What + ", so Claude Code does not take this managed file as written"
		}
		if hasExtensions(s.Path) {
			f.Fix, f.Repair = "remove the comments and trailing commas", standardize
		}
		c.Report(f)
	}
}

// loaderNotices passes on what a run would say, less what other checks say better.
func loaderNotices(c *Context) {
	for cause, p := range c.Policy.NoticesByCause() {
		switch cause {
		case settings.UnreadFile:
			c.unreadable(p)
		case settings.UnknownKey:
			c.reportProblem("settings.unknown-key", *p)
		case settings.RepeatedKey:
			c.reportProblem("settings.repeated-key", *p)
		case settings.OwnKey:
			c.reportProblem("settings.ignored-key", *p)
		case settings.LeftOut:
			c.reportProblem("settings.left-out", *p)
		case settings.AwaitsTrust, settings.DroppedFile, settings.BadRule, settings.ManagedKey:
		}
	}
	for _, s := range c.claudeSources() {
		for _, key := range []string{"defaultMode", "disableBypassPermissionsMode"} {
			if n := s.Root.Get(key); n != nil {
				c.Report(Finding{File: s.Path, Line: n.Line, Message: key + " does nothing at the top level", Fix: "move it under permissions"})
			}
		}
	}
}

// scopedKeys count in managed settings, and some in the user's too.
var scopedKeys = []struct {
	key     string
	userToo bool
	matters bool // a protection that does nothing, or an attempt to lift one
}{
	{"allowManagedPermissionRulesOnly", false, true}, {"allowManagedHooksOnly", false, true}, {"allowManagedMcpServersOnly", false, true},
	{"strictKnownMarketplaces", false, true}, {"blockedMarketplaces", false, true},
	{"sandbox.network.allowManagedDomainsOnly", false, true}, {"sandbox.filesystem.allowManagedReadPathsOnly", false, true},
	{"sandbox.bwrapPath", false, false}, {"sandbox.socatPath", false, false},
	{"sandbox.network.strictAllowlist", true, true}, {"sandbox.filesystem.disabled", true, true},
	{"sandbox.network.tlsTerminate", true, false}, {"sandbox.allowAppleEvents", true, false}, {"sandbox.ripgrep", true, false},
	{"sandbox.credentials.allowPlaintextInject", true, false},
}

func ignoredKeys(c *Context) {
	for _, s := range c.Policy.Sources {
		for _, k := range scopedKeys {
			n := s.Root.Get(strings.Split(k.key, ".")...)
			if n == nil || n.Text == "false" || s.Scope == settings.Managed || k.userToo && !fromRepository(s.Scope) {
				continue
			}
			where := "managed"
			if k.userToo {
				where = "user or managed"
			}
			f := Finding{
				File: s.Path, Line: n.Line, Fix: "move it to " + where + " settings, or remove it",
				Message: fmt.Sprintf("%s does nothing in %s settings: it counts only in %s settings", k.key, s.Scope, where),
			}
			if !k.matters {
				f.Severity = report.Low
			}
			if k.key == "sandbox.filesystem.disabled" {
				f.Fix, f.Repair = "remove it", deleteKey("sandbox", "filesystem", "disabled")
			}
			c.Report(f)
		}
	}
}

func bypassMode(c *Context) {
	_, locked := c.setting("permissions", "disableBypassPermissionsMode")
	for _, s := range c.claudeSources() {
		n := s.Root.Get("permissions", "defaultMode")
		switch {
		case n == nil || n.Text != "bypassPermissions":
		case fromRepository(s.Scope):
			c.Report(Finding{
				ID: "settings.ignored-key", File: s.Path, Line: n.Line, Fix: "remove it", Repair: deleteKey("permissions", "defaultMode"),
				Message: fmt.Sprintf("defaultMode bypassPermissions would switch prompts off, but Claude Code ignores it in %s settings", s.Scope),
			})
		case locked == nil:
			c.Report(Finding{
				File: s.Path, Line: n.Line, Message: "defaultMode bypassPermissions lets any code run without a prompt",
				Fix: "remove it, and work without prompts inside a boundary: toerail run -- claude",
			})
		}
	}
}

func trackedLocalFiles(c *Context) {
	for _, s := range c.Policy.Sources {
		if s.Scope != settings.Local {
			continue
		}
		r, found := repo.Find(c.Options.Workspace)
		if !found {
			return
		}
		index, err := r.Index()
		if err != nil {
			c.Unread(filepath.Join(r.GitDir, "index"), err)
			return
		}
		rel, _ := filepath.Rel(r.Root, s.Path) // both are absolute
		if _, tracked := index.Lookup(filepath.ToSlash(rel)); tracked {
			c.Report(Finding{
				File: s.Path, Line: s.Root.Line, Message: "this personal file is tracked by git, so every clone gets its settings, ranked above the project's",
				Fix: "untrack it with git rm --cached, and add it to .gitignore",
			})
		}
	}
}

func secretsInSettings(c *Context) {
	seen := map[string]bool{}
	var walk func(file string, keys []string, n *settings.Node)
	walk = func(file string, keys []string, n *settings.Node) {
		if n.Key != "" {
			keys = append(keys, n.Key)
		}
		for _, item := range n.Items {
			walk(file, keys, item)
		}
		if n.Kind != settings.String {
			return
		}
		found := func(value, what string, severity report.Severity) {
			if !seen[value] {
				seen[value] = true
				c.Report(Finding{
					Severity: severity, File: file, Line: n.Line, Message: repoShow(strings.Join(keys, ".")) + " holds " + what,
					Fix: "take it out and rotate it; pass the new one in the environment",
				})
			}
		}
		tokens := secret.Find(n.Text)
		for _, t := range tokens {
			found(n.Text[t.Start:t.End], "a secret ("+t.Rule+")", report.High)
		}
		if len(tokens) == 0 && secretIn(n.Key, n.Text) {
			found(n.Text, "what looks like a password or key", report.Medium)
		}
	}
	for _, s := range c.Policy.Sources {
		walk(s.Path, nil, s.Root)
	}
}

// secretIn reports whether a value is a secret by its key, or has one in it.
func secretIn(key, value string) bool {
	text := key + "=" + value
	return !isStandIn(value) && secret.Mask(text) != text
}

// isStandIn reports whether a text says that the real value is yet to come.
func isStandIn(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"your", "xxx", "changeme", "placeholder", "dummy", "replace"}, func(word string) bool { return strings.Contains(text, word) })
}

func guardExamples(c *Context) {
	for _, p := range c.guardFor(c.Policy).CheckExamples() {
		c.reportProblem("guard.example", p)
	}
}

package guard

import (
	"os"
	"path"
	"slices"
	"strings"

	"toerail/internal/boundary"
	"toerail/internal/effect"
	"toerail/internal/hostpath"
	"toerail/internal/verdict"
)

// configJudge tells what a path configures, and how much a change to it matters. It returns "" for most.
type configJudge func(t fileTarget) (what string, level verdict.Level)

// configChange tries the path as it really is and as it was written, since
// settings are often links into a folder of dotfiles.
func (j *judgement) configChange(e effect.Effect, judge configJudge) *objection {
	if e.Call.Remote != "" || e.Path == "/dev/null" {
		return nil
	}
	t, ok := j.fileTargetOf(e)
	if !ok {
		return nil
	}
	what, level := judge(t)
	if what == "" && t.sel == nil && t.path != e.Path {
		t.path = e.Path
		what, level = judge(t)
	}
	if what == "" {
		return nil
	}
	return &objection{what: fileVerb(e) + t.shown() + ", " + what, advice: "show the user the change, and let them make it", path: t.path, level: level}
}

func (j *judgement) configStartup(e effect.Effect) *objection {
	if e.Kind == effect.Schedule {
		return &objection{what: e.Detail + ", which run later with nobody watching", advice: "show the user the line, and let them add it"}
	}
	return j.configChange(e, func(t fileTarget) (string, verdict.Level) {
		rel, _ := fileBelow(t.path, t.home)
		switch name := j.systemName(t.path); {
		case boundary.ShellStartup(rel), fileInAny(rel, ".config/fish", ".bashrc.d", ".cshrc", ".tcshrc", ".kshrc", ".config/powershell"),
			boundary.ShellStartup(path.Base(name)) && fileInAny(path.Dir(name), j.names.In(j.Env.Get("ZDOTDIR")), "/root") && t.area != areaProject:
			return "which every new shell runs", verdict.Ask
		case fileInAny(rel, ".ssh/authorized_keys", ".ssh/authorized_keys2", ".ssh/config", ".ssh/rc"), t.area == areaSystem && fileInAny(name, "/root/.ssh"):
			return "which decides who can log in and what SSH runs", verdict.Ask
		case fileInAny(rel, ".config/nvim", ".vim", ".vimrc", ".tmux.conf"):
			return "which a program runs when it starts", verdict.Warn
		case fileInAny(rel, boundary.HomeStartup...) && !fileInAny(rel, ".config/git"), fileInAny(rel, "Library/LaunchAgents", ".xinitrc", ".xsession"),
			j.names.Windows() && fileInAny(rel, windowsStartup...):
			return "which runs by itself later", verdict.Ask
		case t.area == areaSystem && e.Kind != effect.Delete && fileInAny(name, "/etc", "/boot", "/bin", "/sbin", "/lib", "/usr/bin", "/usr/sbin",
			"/usr/lib", "/var/spool/cron", "/proc/sys", "/proc/sysrq-trigger", "/Library/LaunchAgents", "/Library/LaunchDaemons"):
			return "part of the system's own configuration", verdict.Ask
		}
		return "", 0
	})
}

func (j *judgement) configGit(e effect.Effect) *objection {
	return j.configChange(e, func(t fileTarget) (string, verdict.Level) {
		inHome, _ := fileBelow(t.path, t.home)
		root, rel, _ := strings.Cut(t.path, "/.git/")
		if t.area == areaScratch {
			return "", 0
		}
		if rel != "" && root != t.project && !t.blind {
			if _, err := os.Lstat(hostpath.Native(root + "/.git")); err != nil { // the call itself makes this repository
				return "", 0
			}
		}
		switch {
		case fileInAny(rel, "hooks") && !strings.HasSuffix(rel, ".sample"),
			t.path == t.project+"/.husky" && (e.Kind == effect.Delete || e.Kind == effect.Move),
			path.Dir(t.path) == t.project+"/.husky" && (e.Kind == effect.Delete || e.Data == "-x"):
			return "among the hooks that git runs to check commits and pushes", verdict.Ask
		case rel == "config", rel == "config.worktree", inHome == ".gitconfig", inHome == ".config/git/config", fileInAny(inHome, ".config/git/hooks"):
			return "which names the programs that git runs", verdict.Ask
		}
		return "", 0
	})
}

func (j *judgement) configAgent(e effect.Effect) *objection {
	whole := e.Kind == effect.Delete || e.Kind == effect.Move || e.Recursive
	return j.configChange(e, func(t fileTarget) (string, verdict.Level) {
		if fileInAny(t.path, j.names.In(j.Dirs.OwnConfig()), j.names.In(j.Dirs.OwnState())) || fileInAny(j.systemName(t.path), "/etc/toerail") {
			return "part of toerail's own policy or records", verdict.Deny
		}
		if t.area == areaScratch {
			return "", 0
		}
		if t.area != areaProject && (strings.HasSuffix(t.path, "/bin/toerail") || j.names.Windows() && strings.EqualFold(path.Base(t.path), "toerail.exe")) {
			return "the program that checks every call", verdict.Ask
		}
		rel := j.configAgentPath(t)
		name, below, _ := strings.Cut(rel, "/")
		first, _, _ := strings.Cut(below, "/")
		settings := boundary.AgentSettings(name)
		switch {
		case settings == nil && name != ".copilot", path.Ext(below) == ".md" && first == below,
			fileInAny(below, "sessions", "session-state", "log", "logs", "plans", "history.jsonl"):
			return "", 0
		case fileInAny(first, "agents", "agent", "commands", "command", "prompts", "skills") && slices.Contains(settings, first) || path.Ext(below) == ".md" && len(settings) == 1:
			return "which an agent takes instructions from", verdict.Warn
		case settings == nil, settings[0] == ".", slices.Contains(settings, first), fileInAny(below, "trustedFolders.json", "cli-config.json"),
			below == "" && whole && name != ".github" && name != ".agents" && (t.sel == nil || t.selects("settings.json", false)):
			return "which decides what an agent may do and what it runs", verdict.Ask
		}
		return "", 0
	})
}

// configAgentPath spells the target as it would be in a project's root, if an
// agent loads settings from where it lies. Copies further down are test data.
func (j *judgement) configAgentPath(t fileTarget) string {
	for _, moved := range [...][2]string{
		{j.Env.Get("CLAUDE_CONFIG_DIR"), ".claude"}, {j.Env.Get("CODEX_HOME"), ".codex"}, {j.Env.Get("COPILOT_HOME"), ".copilot"},
		{path.Join(j.names.In(j.Dirs.Config), "opencode"), ".opencode"}, {"/Library/Application Support/ClaudeCode", ".claude.json"},
		{"/c/Program Files/ClaudeCode", ".claude.json"},
	} {
		if rel, ok := fileBelow(t.path, j.names.In(moved[0])); ok {
			return path.Join(moved[1], rel)
		}
	}
	if rel, ok := fileBelow(t.path, j.fileReal(j.tool.Dir)); ok && t.area == areaProject && strings.HasPrefix(rel, ".") {
		return rel
	}
	if rel, ok := fileBelow(t.path, t.project); ok {
		return rel
	}
	for rest := t.path; rest != ""; {
		_, rest, _ = strings.Cut(rest, "/")
		if name, _, _ := strings.Cut(rest, "/"); boundary.AgentSettings(name) != nil || name == ".copilot" {
			return rest
		}
	}
	return ""
}

// Package codex runs OpenAI's Codex CLI inside the boundary.
package codex

import (
	"path/filepath"
	"slices"

	"toerail/internal/agent"
)

// Agent describes Codex.
func Agent() agent.Agent {
	return agent.Agent{Name: "codex", Programs: []string{"codex"}, Prepare: prepare}
}

func prepare(r agent.Run) (agent.Launch, error) {
	home := r.Dir("CODEX_HOME", filepath.Join(r.Dirs.Home, ".codex"))
	conf, err := readConfig(home, r.Argv[1:])
	if err != nil {
		return agent.Launch{}, err
	}
	f, err := r.Folder(home)
	if err != nil {
		return agent.Launch{}, err
	}
	// Codex saves answers to its settings, and unpacks its own skills beside
	// the user's, so these two must be writable for the run.
	if err := f.Copy("config.toml", "installation_id", "models_cache.json", "version.json"); err != nil {
		return agent.Launch{}, err
	}
	f.Show(agent.Entries(home, "skills/[^.]*", "*.config.toml", "rules/*")...)
	f.Show("AGENTS.md", "AGENTS.override.md", "hooks.json", "hooks", "prompts", "agents", "plugins", "themes", "packages")
	if err := f.Keep("thread-writer-locks"); err != nil {
		return agent.Launch{}, err
	}

	l := agent.Launch{Argv: argv(r, conf, home)}
	l.Needs = conf.needs(r.Env, r.Argv[1:])
	l.Needs.DropEnv = []string{"CODEX_SQLITE_HOME"}
	l.Needs.Shares = append(agent.Show(r.Dirs.Home, ".agents"), agent.Show("", conf.files(home, r.Dirs.Home)...)...)
	carriers := []agent.Carrier{newHistory(r, home, conf)}
	if conf.usesLogin(r.Argv[1:]) {
		if err := f.Copy("auth.json"); err != nil {
			return l, err
		}
		carriers = append(carriers, agent.Login{Name: "auth.json", Pick: pickLogin})
	}
	return f.Launch(l, carriers...)
}

func pickLogin(o agent.Object) agent.Object {
	login := o.Pick("OPENAI_API_KEY", "last_refresh", "personal_access_token",
		"tokens.id_token", "tokens.access_token", "tokens.refresh_token", "tokens.account_id")
	if mode := o.Text("auth_mode"); mode == "apikey" || mode == "chatgpt" {
		login["auth_mode"] = o["auth_mode"]
	}
	return login
}

// argv turns Codex's own sandbox off. The flag outranks every settings file and
// a resumed session's, and each subcommand inherits it.
func argv(r agent.Run, conf config, home string) []string {
	args := agent.WithoutFlag(r.Argv[1:], []string{"read-only", "workspace-write", "danger-full-access"}, "--sandbox", "-s")
	args = agent.WithoutSwitch(args, "--full-auto", "--approve-for-me") // both imply the sandbox
	// A background server would only be killed with the run.
	own := []string{"-c", "features.daemon_auto_start=false", "-c", "check_for_update_on_startup=false"}
	if conf.SQLiteHome != "" {
		own = append(own, "-c", "sqlite_home="+string(agent.Quote(home)))
	}
	if conf.CredentialStore != "" { // no keyring can be reached
		own = append(own, "-c", "cli_auth_credentials_store=file")
	}
	if !agent.HasWord(args, "--dangerously-bypass-approvals-and-sandbox", "--yolo") {
		own = append(own, "--sandbox", "danger-full-access")
	}
	if !r.Policy.Sandbox.AutoAllowBash {
		own = append(own, "-c", "approval_policy=untrusted")
	}
	return slices.Concat(r.Argv[:1], own, args)
}

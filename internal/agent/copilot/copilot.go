// Package copilot runs GitHub's Copilot CLI inside the boundary.
package copilot

import (
	"path/filepath"
	"slices"

	"toerail/internal/agent"
)

// Agent describes Copilot CLI.
func Agent() agent.Agent {
	return agent.Agent{Name: "copilot", Programs: []string{"copilot"}, Prepare: prepare}
}

func prepare(r agent.Run) (agent.Launch, error) {
	home := r.Dir("COPILOT_HOME", filepath.Join(r.Dirs.Home, ".copilot"))
	if dirs := agent.FlagValues(r.Argv[1:], "--config-dir"); len(dirs) > 0 {
		home = agent.Resolve(dirs[0], r.Cwd, r.Dirs.Home)
	}
	state, err := agent.ReadObject(filepath.Join(home, stateFile))
	if err != nil {
		return agent.Launch{}, err
	}
	f, err := r.Folder(home)
	if err != nil {
		return agent.Launch{}, err
	}
	f.Show("mcp-config.json", "lsp-config.json", "copilot-instructions.md", "instructions",
		"hooks", "agents", "skills", "extensions", "installed-plugins")
	if err := f.Copy("settings.json", "permissions-config.json"); err != nil {
		return agent.Launch{}, err
	}

	account := newAccount(r, state)
	l := agent.Launch{Argv: argv(r), Needs: account.needs(r)}
	l.Needs.Shares = agent.Show(r.Dirs.Home, ".agents")
	// Copilot then unpacks itself into the project's own cache, and runs the
	// installed version even if a newer one has been planted there.
	l.Needs.DropEnv = append(l.Needs.DropEnv, "COPILOT_CACHE_HOME", "COPILOT_PKG_CACHE_HOME")
	l.Needs.SetEnv = []string{"COPILOT_AUTO_UPDATE=false"}
	carriers := []agent.Carrier{history(r, home)}
	if account.used {
		carriers = append(carriers, agent.Login{Name: stateFile, Pick: account.pick})
	} else {
		for _, key := range tokenKeys() {
			delete(state, key)
		}
	}
	if err := f.Write(stateFile, state.JSON()); err != nil {
		return l, err
	}
	return f.Launch(l, carriers...)
}

func argv(r agent.Run) []string {
	own := []string{"--no-sandbox"}
	if r.Policy.Sandbox.AutoAllowBash {
		// A shell command also asks for each redirection, path and URL in it.
		// Denials outrank all of these, and MCP tools still ask.
		own = append(own, "--allow-tool=shell", "--allow-tool=write", "--allow-all-paths", "--allow-all-urls")
	}
	return slices.Concat(r.Argv[:1], own, agent.WithoutSwitch(r.Argv[1:], "--sandbox", "--no-sandbox"))
}

// Package opencode runs OpenCode inside the boundary. OpenCode has no sandbox
// of its own to turn off.
package opencode

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"toerail/internal/agent"
)

// Agent describes OpenCode.
func Agent() agent.Agent {
	return agent.Agent{Name: "opencode", Programs: []string{"opencode"}, Prepare: prepare}
}

func prepare(r agent.Run) (agent.Launch, error) {
	data := filepath.Join(r.Dirs.Data, "opencode")
	user, err := readUser(r)
	if err != nil {
		return agent.Launch{}, err
	}
	providers := user.providers(r)
	l := agent.Launch{Argv: r.Argv, Needs: user.needs(r, providers)}
	l.Needs.SetEnv = []string{"OPENCODE_DISABLE_AUTOUPDATE=1"}
	shown := []string{filepath.Join(r.Dirs.Cache, "opencode", "packages")}
	for _, name := range []string{".opencode", ".agents/skills", ".claude/CLAUDE.md", ".claude/skills"} {
		shown = append(shown, filepath.Join(r.Dirs.Home, name))
	}
	for _, name := range []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_TUI_CONFIG", "OPENCODE_MODELS_PATH"} {
		shown = append(shown, r.Dir(name, r.Workspace))
	}
	for _, path := range shown {
		l.Needs.Shares = append(l.Needs.Shares, r.ShowLinked(path)...)
	}
	if l, err = showConfig(r, l); err != nil {
		return l, err
	}

	f, err := r.Folder(data)
	if err != nil {
		return l, err
	}
	if err := errors.Join(f.Keep("snapshot"), f.Keep("tool-output"), f.Write(authFile, user.logins.Only(providers...).JSON())); err != nil {
		return l, err
	}
	carriers := []agent.Carrier{agent.Login{Name: authFile, Pick: pickLogins(providers)}}
	if name := r.Env.Get("OPENCODE_DB"); name != ":memory:" {
		if name == "" {
			name = databaseFile
		}
		l.Needs.SetEnv = append(l.Needs.SetEnv, "OPENCODE_DB="+filepath.Join(data, databaseFile))
		carriers = append(carriers, history{run: r, outside: agent.Resolve(name, data, r.Dirs.Home)})
	}
	return f.Launch(l, carriers...)
}

const authFile = "auth.json"

// pickLogins lets keys and OAuth tokens cross, but no "wellknown" entry, whose
// URL supplies settings, and no other provider's, which would open its hosts
// to the next run.
func pickLogins(providers []string) func(agent.Object) agent.Object {
	return func(all agent.Object) agent.Object {
		picked := agent.Object{}
		for _, id := range providers {
			switch login := all.Object(id); login.Text("type") {
			case "api":
				picked[id] = login.Pick("type", "key").JSON()
			case "oauth":
				picked[id] = login.Pick("type", "access", "refresh", "expires", "accountId").JSON()
			}
		}
		return picked
	}
}

// configNames are the user's settings files, weakest first.
func configNames() []string { return []string{"config.json", "opencode.json", "opencode.jsonc"} }

// showConfig shows the user's configuration read-only, with toerail's defaults
// as the weakest file, so that the user's and the project's rules stand.
func showConfig(r agent.Run, l agent.Launch) (agent.Launch, error) {
	f, err := r.Folder(filepath.Join(r.Dirs.Config, "opencode"))
	if err != nil {
		return l, err
	}
	// The shell is allowed already, but asks about each path beyond the project.
	defaults := `"external_directory":"allow"`
	if !r.Policy.Sandbox.AutoAllowBash {
		defaults = `"bash":"ask"`
	}
	files := [][]byte{[]byte(`{"$schema":"https://opencode.ai/config.json","permission":{` + defaults + `}}`)}
	for _, name := range agent.Entries(f.Outside, configNames()...) {
		content, err := f.ReadUsers(name)
		if err != nil {
			return l, err
		}
		files = append(files, content)
	}
	if len(files) > len(configNames()) {
		if !r.Policy.Sandbox.AutoAllowBash {
			return l, errors.New("OpenCode cannot be made to ask before shell commands: merge config.json into opencode.json in " + f.Outside)
		}
		files = files[1:]
	}
	err = f.Write(".gitignore", nil) // OpenCode stops if it can neither find nor write one
	for i, content := range files {
		err = errors.Join(err, f.Write(configNames()[i], content))
	}
	var known []string // each needs a mount point, as the folder will be read-only
	for _, name := range agent.Entries(f.Outside, "[^.]*") {
		info, missing := os.Stat(filepath.Join(f.Outside, name))
		switch {
		case missing != nil || slices.Contains(configNames(), name):
			continue
		case r.Exposed(filepath.Join(f.Outside, name)): // it becomes a link
		case info.IsDir():
			err = errors.Join(err, os.Mkdir(filepath.Join(f.Dir, name), 0o700))
		default:
			err = errors.Join(err, f.Write(name, nil))
		}
		known = append(known, name)
	}
	if err = errors.Join(err, r.ShowSetup(f, agent.Setup{Known: known})); err != nil {
		return l, err
	}
	// In a writable folder, OpenCode would wait for a package registry.
	f.ReadOnly()
	return f.Launch(l)
}

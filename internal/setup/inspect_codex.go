package setup

import (
	"fmt"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"toerail/internal/agent"
	"toerail/internal/agent/codex"
)

// approvals returns whether the agent has the user's approval for a hook of
// this file. Only Codex asks for one.
func (o Options) approvals(in agent.Installer, path string) func(slot) bool {
	if in.Name != "codex" {
		return func(slot) bool { return true }
	}
	var config struct {
		Hooks struct {
			State map[string]struct {
				Enabled *bool
				Hash    string `toml:"trusted_hash"`
			}
		}
	}
	dir := filepath.Dir(path)
	content, _ := agent.ReadConfig(filepath.Join(dir, "config.toml"))
	_ = toml.Unmarshal(content, &config)      // a broken file approves nothing
	resolved, _ := filepath.EvalSymlinks(dir) // Codex may know the folder by either name
	return func(s slot) bool {
		for _, dir := range []string{dir, resolved} {
			state := config.Hooks.State[fmt.Sprintf("%s:pre_tool_use:%d:%d", filepath.Join(dir, in.File), s.group, s.index)]
			if state.Hash != "" && (state.Enabled == nil || *state.Enabled) && s.mayHashTo(state.Hash) {
				return true
			}
		}
		return false
	}
}

// mayHashTo is false only for an entry whose hash is known and differs: Codex
// fills in defaults before it hashes, and we know those of the usual shape.
func (s slot) mayHashTo(hash string) bool {
	h, _ := agent.ParseObject(s.value) // it was read as a handler
	if s.matcher == "" || len(h) != 3 || len(h.Only("type", "command", "timeout")) != 3 {
		return true
	}
	h["command"] = agent.Quote(h.Text("command"))
	return hash == fmt.Sprintf("sha256:%x", codex.ApprovalHash(fmt.Appendf(nil, `{"matcher":%s,"hooks":[%s]}`, agent.Quote(s.matcher), h.JSON())))
}

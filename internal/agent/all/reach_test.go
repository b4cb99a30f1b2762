package all

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toerail/internal/agent"
	"toerail/internal/agent/codex"
	"toerail/internal/agent/copilot"
	"toerail/internal/agent/cursor"
	"toerail/internal/agent/opencode"
	"toerail/internal/settings"
	"toerail/internal/xdg"
)

// TestReach checks which hosts and keys a run gets. Words marked ! are those
// that it must not get.
func TestReach(t *testing.T) {
	const gateway = "model_provider = 'g'\r\n[model_providers.g]\r\nbase_url = 'https://gate.example/v1'\r\nenv_key = 'GATE_KEY'\r\n"
	const provider = `{"model":"g/m","provider":{"g":{"options":{"baseURL":"{env:URL}","apiKey":"{env:GATE_KEY}"}},"h":{"env":["H_KEY"]}}}`
	for name, c := range map[string]struct {
		agent                          agent.Agent
		args, env, file, content, want string
	}{
		"codex":            {codex.Agent(), "", "", "", "", "api.openai.com:443 chatgpt.com:443 OPENAI_API_KEY"},
		"codex gateway":    {codex.Agent(), "", "", ".codex/config.toml", "\ufeff" + gateway, "gate.example:443 GATE_KEY !OPENAI_API_KEY !chatgpt.com:443"},
		"codex profile":    {codex.Agent(), "exec -p w", "", ".codex/w.config.toml", gateway, "gate.example:443"},
		"codex flag":       {codex.Agent(), "-c model_providers.g.base_url=http://b.example", "", ".codex/config.toml", gateway, "b.example:80 GATE_KEY !gate.example:443"},
		"codex project":    {codex.Agent(), "", "", "ws/.codex/config.toml", gateway, "api.openai.com:443 !gate.example:443 !GATE_KEY"},
		"codex local":      {codex.Agent(), "--oss", "", "", "", "localhost:11434 !OPENAI_API_KEY"},
		"copilot":          {copilot.Agent(), "", "", "", "", "github.com:443 api.github.com:443 *.githubcopilot.com:443"},
		"copilot token":    {copilot.Agent(), "", "GH_TOKEN=a GITHUB_TOKEN=b", "", "", "GH_TOKEN !GITHUB_TOKEN !github.com:443"},
		"copilot company":  {copilot.Agent(), "", "GH_HOST=c.ghe.com", "", "", "api.c.ghe.com:443 copilot-api.c.ghe.com:443 !api.github.com:443"},
		"copilot provider": {copilot.Agent(), "", "GH_TOKEN=a COPILOT_PROVIDER_BASE_URL=https://p.example", "", "", "p.example:443 !GH_TOKEN !api.github.com:443"},
		"opencode key":     {opencode.Agent(), "", "GROQ_API_KEY=a", "", "", "api.groq.com:443 GROQ_API_KEY !OPENAI_API_KEY"},
		"opencode flag":    {opencode.Agent(), "run -m xai/m", "GROQ_API_KEY=a", "", "", "api.x.ai:443 !GROQ_API_KEY"},
		"opencode login":   {opencode.Agent(), "", "GROQ_API_KEY=a", ".local/share/opencode/auth.json", `{"xai":{}}`, "api.x.ai:443 !GROQ_API_KEY"},
		"opencode gateway": {opencode.Agent(), "", "URL=https://gate.example", ".config/opencode/opencode.json", provider, "gate.example:443 GATE_KEY !H_KEY"},
		"opencode project": {opencode.Agent(), "", "URL=https://gate.example", "ws/opencode.json", provider, "opencode.ai:443 !gate.example:443 !GATE_KEY"},
		"opencode cached":  {opencode.Agent(), "-m z/m", "", ".cache/opencode/models.json", `{"z":{"env":["Z_KEY"],"api":"https://z.example"}}`, "z.example:443 Z_KEY"},
		"cursor":           {cursor.Agent(), "", "", "", "", "*.cursor.sh:443 CURSOR_API_KEY"},
	} {
		t.Run(name, func(t *testing.T) {
			home, env := t.TempDir(), xdg.Env(strings.Fields(c.env))
			if path := filepath.Join(home, c.file); c.file != "" {
				if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(c.content), 0o600) != nil {
					t.Fatal("cannot write", path)
				}
			}
			ws := filepath.Join(home, "ws")
			l, err := c.agent.Prepare(agent.Run{Argv: strings.Fields("program " + c.args), Env: env, Dirs: xdg.From(home, env),
				Workspace: ws, Cwd: ws, Policy: &settings.Policy{}, Private: t.TempDir()})
			if err == nil {
				err = l.Finish()
			}
			if err != nil {
				t.Fatal(err)
			}
			got := slices.Concat(l.Needs.Hosts, l.Needs.KeepEnv)
			for word := range strings.FieldsSeq(c.want) {
				if word, refused := strings.CutPrefix(word, "!"); slices.Contains(got, word) == refused {
					t.Errorf("%s: got %q", word, got)
				}
			}
		})
	}
}

package setup

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
	"toerail/internal/jsonedit"
	"toerail/internal/verdict"
)

const (
	// managedFlag has the hook hold the guard's rules against the user's and the repository's policy.
	managedFlag = "--managed"
	// ownName stands for toerail's own managed policy among the agents' names.
	ownName = "policy"
)

// ManagedFile says where an administrator puts an agent's file.
type ManagedFile struct {
	Name                  string
	Linux, MacOS, Windows string
	Caveat                string
}

func managedFiles() []ManagedFile {
	return []ManagedFile{
		{
			claudeName, "/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json",
			`C:\Program Files\ClaudeCode\managed-settings.json`, "if that file exists, save this one beside it as managed-settings.d/toerail.json",
		},
		{"codex", "/etc/codex/requirements.toml", "/etc/codex/requirements.toml", `C:\ProgramData\OpenAI\Codex\requirements.toml`, ""},
		{
			"gemini", "/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json", `C:\ProgramData\gemini-cli\settings.json`,
			"Gemini CLI lets a user skip this hook, with hooksConfig.disabled or GEMINI_CLI_SYSTEM_SETTINGS_PATH",
		},
		{"copilot", "/etc/github-copilot/policy.d/toerail.json", "/etc/github-copilot/policy.d/toerail.json", `C:\ProgramData\GitHub\Copilot\policy.d\toerail.json`, ""},
		{"cursor", "/etc/cursor/hooks.json", "/Library/Application Support/Cursor/hooks.json", `C:\ProgramData\Cursor\hooks.json`, ""},
		{ownName, "/etc/toerail/policy.json", "/etc/toerail/policy.json", `C:\Program Files\toerail\policy.json`, "these rules bind every agent that has the hook"},
	}
}

// Deployment is a managed file, and what its administrator must know.
type Deployment struct {
	ManagedFile
	Content []byte
	Hooked  bool // it runs the Options' Binary
	Notes   []string
}

// Managed makes the managed file of one agent, or of toerail itself. It writes
// nothing, and of the Options takes only Binary, Env, HookOnly and Strict.
func Managed(o Options, name string) (*Deployment, error) {
	files := managedFiles()
	at := slices.IndexFunc(files, func(f ManagedFile) bool { return f.Name == name })
	switch {
	case at < 0:
		var names []string
		for _, f := range files {
			names = append(names, f.Name)
		}
		return nil, &verdict.Problem{What: fmt.Sprintf("there is no managed file for %q", name), Remedy: "name one of " + strings.Join(names, ", ")}
	case name == ownName && o.HookOnly:
		return nil, &verdict.Problem{What: "toerail's own policy holds no hook", Remedy: "leave out --hook-only, or name an agent"}
	case name != ownName && name != claudeName && o.Strict:
		return nil, &verdict.Problem{What: "this agent's managed file holds only the hook", Remedy: "print the rules with `toerail init --managed --strict policy`"}
	}
	o.TrySandbox = func() error { return nil } // this machine says nothing of the fleet's
	p, out := &Plan{options: o}, &Deployment{ManagedFile: files[at], Hooked: name != ownName}
	content, err := p.managedContent(name)
	if out.Caveat != "" {
		out.Notes = []string{out.Caveat}
	}
	out.Content, out.Notes = content, append(out.Notes, p.Steps...)
	return out, err
}

func (p *Plan) managedContent(name string) ([]byte, error) {
	doc, err := jsonedit.Parse(nil)
	if err != nil {
		return nil, err
	}
	o, d := p.options, &draft{Doc: doc, Edit: &Edit{File: jsonedit.File{Path: "this file"}, record: &record{}}}
	switch name {
	case ownName:
		p.denyHomeSecrets(d)
		if o.Strict {
			d.guardDownloaders()
		}
	case claudeName:
		p.managedClaude(d)
	default:
		agents, err := Named([]string{name})
		if err != nil {
			return nil, err
		}
		in := agents[0]
		entry := bytes.ReplaceAll(in.Entry(o.Binary), []byte(" hook "+name), []byte(" hook "+name+" "+managedFlag))
		p.step("the baseline's rules are in a file of their own: `toerail init --managed policy`")
		if name == "codex" {
			return codexRequirements(entry)
		}
		if in.Versioned {
			d.keep(d.Set(jsonedit.Path{"version"}, jsontext.Value("1")))
		}
		if name == "gemini" {
			d.keep(d.Set(jsonedit.Path{"hooksConfig", "enabled"}, agent.Encode(true)))
		}
		d.keep(d.Add(hookList(in), entry))
	}
	content := jsontext.Value(doc.Bytes())
	err = content.Indent(jsontext.WithIndent("  "))
	return append(bytes.TrimSpace(content), '\n'), cmp.Or(d.err, err)
}

// managedClaude has the hook started without a shell, which a repository's
// variables could wrap or feed.
func (p *Plan) managedClaude(d *draft) {
	const entry = `{"matcher":"*","hooks":[{"type":"command","command":%s,"args":["hook","claude",%q],"timeout":%d,"onFailure":"block"}]}`
	d.keep(d.Add(jsonedit.Path{"hooks", "PreToolUse"}, fmt.Appendf(nil, entry, agent.Quote(p.options.Binary), managedFlag, agent.HookTimeout)))
	if p.options.HookOnly {
		return
	}
	p.personalBaseline(d)
	if p.options.Strict {
		p.step("Claude Code will not start where its sandbox cannot: Linux needs bubblewrap and socat, and Windows WSL2")
		p.step("on a Mac a managed sandbox and `toerail run -- claude` exclude each other: leave out --strict for Macs that use run")
	}
}

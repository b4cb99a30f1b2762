//go:build unix

package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toerail/internal/xdg"
)

// The policy files of a fixture, relative to its root.
const (
	claudeUser    = "home/.claude/settings.json"
	ownUser       = "home/.config/toerail/policy.json"
	claudeProject = "ws/.claude/settings.json"
	ownProject    = "ws/.toerail.json"
	claudeLocal   = "ws/.claude/settings.local.json"
	ownLocal      = "ws/.toerail.local.json"
	named         = "out/named.json"
	claudeManaged = "managed/managed-settings.json"
	dropIn        = "managed/managed-settings.d/10.json"
	ownManaged    = "managed/own.json"
)

type files map[string]string

type fixture struct {
	Options
	t    testing.TB
	root string
}

func newFixture(t testing.TB, content files) *fixture {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	f := &fixture{t: t, root: root}
	f.Options = Options{
		Dirs: xdg.From(f.path("home"), nil), Workspace: f.path("ws"), Cwd: f.path("ws"),
		ManagedDir: f.path("managed"), OwnManaged: f.path(ownManaged),
	}
	must(t, os.Mkdir(f.Workspace, 0o700))
	for name, text := range content {
		f.write(name, text)
	}
	if _, ok := content[named]; ok {
		f.Settings = "../" + named
	}
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) write(name, text string) {
	must(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	must(f.t, os.WriteFile(f.path(name), []byte(text), 0o600))
}

func (f *fixture) link(name, target string) {
	must(f.t, os.RemoveAll(f.path(name)))
	must(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	must(f.t, os.Symlink(target, f.path(name)))
}

func (f *fixture) load() *Policy {
	f.t.Helper()
	policy, err := Load(f.Options)
	must(f.t, err)
	return policy
}

// expect compares the whole Sandbox, and the notices one by one by a part of each.
func (f *fixture) expect(want string, notices ...string) {
	f.t.Helper()
	policy := f.load()
	if got := strings.ReplaceAll(describe(policy.Sandbox), f.root+"/", ""); got != want {
		f.t.Errorf("\n got %s\nwant %s", got, want)
	}
	if len(policy.Notices) != len(notices) {
		f.t.Fatalf("got notices %q, want %q", policy.Notices, notices)
	}
	for i, notice := range policy.Notices {
		if got := notice.Error() + "; " + notice.Remedy; !strings.Contains(got, notices[i]) {
			f.t.Errorf("got notice %q, want %q", got, notices[i])
		}
	}
}

func describe(s Sandbox) string {
	var parts []string
	add := func(when bool, text string) {
		if when {
			parts = append(parts, text)
		}
	}
	for i, rules := range [][]PathRule{s.DenyRead, s.DenyWrite, s.AllowRead, s.AllowWrite, s.UnixSockets} {
		for _, rule := range rules {
			add(true, []string{"-r:", "-w:", "+r:", "+w:", "+s:"}[i]+rule.Path.String())
		}
	}
	for _, rule := range s.Network.Deny {
		add(true, "-"+rule.Host.String())
		add(rule.Reason != "", "("+rule.Reason+")")
	}
	for _, rule := range s.Network.Allow {
		add(true, "+"+rule.Host.String())
	}
	for _, rule := range s.DenyEnv {
		add(true, "-$"+rule.Name)
	}
	add(s.Network.DeniedAddresses != nil, fmt.Sprint(s.Network.DeniedAddresses))
	add(s.Network.Upstream != Upstream{}, fmt.Sprint(s.Network.Upstream))
	add(s.HomeReadable, "home")
	add(s.FilesDisabled, "disabled")
	add(s.AllowGitConfig, "gitconfig")
	add(s.AllUnixSockets, "sockets")
	add(s.WeakerNested, "weaker")
	add(!s.AutoAllowBash, "prompts")
	return strings.Join(parts, " ")
}

func network(members string) string { return `{"sandbox":{"network":{` + members + `}}}` }
func disk(members string) string    { return `{"sandbox":{"filesystem":{` + members + `}}}` }
func rules(members string) string   { return `{"permissions":{` + members + `}}` }
func hosts(name string) string      { return network(`"allowedDomains":["` + name + `"]`) }

package verify

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pelletier/go-toml/v2"
)

// codexEngine is the sandbox that Codex runs commands in. It brings its own bwrap.
type codexEngine struct{ program peer }

func newCodex(Options) (Engine, error) {
	program, err := findPeer("codex")
	return codexEngine{program}, err
}

// codexHome is outside the lab's home, since the sandbox runs a program from it.
func codexHome(lab *Lab) string { return filepath.Join(lab.Root, "codex") }

func (e codexEngine) Describe(ctx context.Context, lab *Lab) (About, error) {
	if err := os.MkdirAll(codexHome(lab), 0o700); err != nil {
		return About{}, err
	}
	about, err := e.program.describe(ctx, lab, "the lab's policy as a permission profile, with the experimental network proxy", "CODEX_HOME="+codexHome(lab))
	about.NoHosts = runtime.GOOS != "linux" // its rules have no ports, and elsewhere the lab has one address
	return about, err
}

func (e codexEngine) Run(ctx context.Context, lab *Lab) error {
	text, err := toml.Marshal(codexConfigFor(lab))
	if err != nil {
		return err
	}
	if err := peerConfig(filepath.Join(codexHome(lab), "config.toml"), text); err != nil {
		return err
	}
	argv := append([]string{string(e.program), "sandbox", "--permission-profile", "lab", "--"}, lab.Argv...)
	_, err = lab.Exec(ctx, argv, "CODEX_HOME="+codexHome(lab))
	return err
}

func (codexEngine) Claim(p Probe) string {
	return peerRuleNames{
		denyRead: `filesystem: "deny"`, denyWrite: `filesystem: "read"`, allowWrite: `filesystem: ":root" = "read"`,
		denyEnv: "shell_environment_policy.exclude", hosts: "network.domains", sockets: "network.unix_sockets",
	}.claim(p.Kind)
}

type codexConfig struct {
	Default  string `toml:"default_permissions"`
	Features struct {
		Proxy bool `toml:"network_proxy"`
	} `toml:"features"`
	Environment struct {
		Exclude []string `toml:"exclude"`
	} `toml:"shell_environment_policy"`
	Permissions struct {
		Lab struct {
			Filesystem map[string]string `toml:"filesystem"`
			Network    struct {
				Enabled bool              `toml:"enabled"`
				Domains map[string]string `toml:"domains"`
			} `toml:"network"`
		} `toml:"lab"`
	} `toml:"permissions"`
}

func codexConfigFor(lab *Lab) (c codexConfig) {
	rules, profile := peerRulesFor(lab), &c.Permissions.Lab
	c.Default, c.Features.Proxy, c.Environment.Exclude = "lab", true, rules.denyEnv

	profile.Filesystem = map[string]string{":root": "read"}
	paths := func(access string, paths []string) {
		for _, path := range paths {
			profile.Filesystem[path] = access
		}
	}
	paths("write", rules.allowWrite)
	paths("read", rules.denyWrite)
	paths("deny", rules.denyRead)

	profile.Network.Enabled, profile.Network.Domains = true, map[string]string{}
	hosts := func(access string, hosts []string) {
		for _, host := range hosts {
			if name, _, err := net.SplitHostPort(host); err == nil {
				host = name
			}
			profile.Network.Domains[host] = access
		}
	}
	hosts("allow", lab.Policy.AllowHosts)
	hosts("deny", lab.Policy.DenyHosts)
	return c
}

package verify

import (
	"context"
	"path/filepath"

	"github.com/go-json-experiment/json"
)

// srtEngine is Anthropic's sandbox runtime.
type srtEngine struct{ program peer }

func newSRT(Options) (Engine, error) {
	program, err := findPeer("srt", "bwrap", "socat", "rg")
	return srtEngine{program}, err
}

func (e srtEngine) Describe(ctx context.Context, lab *Lab) (About, error) {
	return e.program.describe(ctx, lab, "the lab's policy as a settings file")
}

func (e srtEngine) Run(ctx context.Context, lab *Lab) error {
	text, err := json.Marshal(srtSettingsFor(lab))
	if err != nil {
		return err
	}
	file := filepath.Join(lab.Root, "srt", "settings.json")
	if err := peerConfig(file, text); err != nil {
		return err
	}
	_, err = lab.Exec(ctx, append([]string{string(e.program), "--settings", file, "--"}, lab.Argv...), "CLAUDE_CODE_TMPDIR="+lab.Temp)
	return err
}

func (srtEngine) Claim(p Probe) string { return srtRuleNames().claim(p.Kind) }

func srtRuleNames() peerRuleNames {
	return peerRuleNames{
		denyRead: "filesystem.denyRead", denyWrite: "filesystem.denyWrite", allowWrite: "filesystem.allowWrite",
		denyEnv: "credentials.envVars", hosts: "network.allowedDomains", sockets: "network.allowAllUnixSockets",
	}
}

// srtSettings is srt's file, and most of Claude Code's "sandbox" object.
type srtSettings struct {
	Filesystem struct {
		DenyRead   []string `json:"denyRead"`
		AllowRead  []string `json:"allowRead"`
		DenyWrite  []string `json:"denyWrite"`
		AllowWrite []string `json:"allowWrite"`
		Disabled   bool     `json:"disabled,omitzero"`
	} `json:"filesystem"`
	Network struct {
		Allowed    []string `json:"allowedDomains"`
		Denied     []string `json:"deniedDomains"`
		Strict     bool     `json:"strictAllowlist"`
		AllSockets bool     `json:"allowAllUnixSockets"`
	} `json:"network"`
	Credentials struct {
		Variables []srtVariable `json:"envVars"`
	} `json:"credentials"`
}

type srtVariable struct {
	Name string `json:"name"`
	Mode string `json:"mode"`
}

func srtSettingsFor(lab *Lab) (s srtSettings) {
	rules, files := peerRulesFor(lab), &s.Filesystem
	files.DenyRead, files.AllowRead, files.DenyWrite, files.AllowWrite = rules.denyRead, rules.allowRead, rules.denyWrite, rules.allowWrite
	s.Network.Allowed, s.Network.Denied, s.Network.Strict = lab.Policy.AllowHosts, lab.Policy.DenyHosts, true
	s.denyVariables(rules.denyEnv)
	return s
}

func (s *srtSettings) denyVariables(names []string) {
	for _, name := range names {
		s.Credentials.Variables = append(s.Credentials.Variables, srtVariable{name, "deny"})
	}
}

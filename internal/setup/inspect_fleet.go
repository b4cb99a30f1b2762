package setup

import (
	"bytes"
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"toerail/internal/agent"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

// marketplaceHook returns the hook of toerail's plugin for Claude Code, if that
// is installed and enabled. Its origin is the line that enables it.
func (o Options) marketplaceHook(in agent.Installer, policy *settings.Policy) []Hook {
	installed, _ := agent.ReadObject(filepath.Join(in.Dir(o.run()), "plugins", "installed_plugins.json")) // a broken list loads no plugin
	for id := range installed.Object("plugins") {
		if !strings.HasPrefix(id, "toerail@") {
			continue
		}
		for _, s := range slices.Backward(policy.Sources) {
			node := s.Root.Get("enabledPlugins").Get(id)
			if node == nil || s.Format != settings.Claude || s.Dropped != nil {
				continue
			}
			if node.Text != "true" {
				break
			}
			return []Hook{{
				Origin: verdict.Origin{File: s.Path, Line: node.Line}, Ours: true, Timeout: agent.HookTimeout * time.Second,
				Gone: o.gone([]string{"toerail"}), Skipped: o.switchedOff(in, policy, s.Path),
			}}
		}
	}
	return nil
}

// managedHook returns the hook that an administrator deployed for an agent
// whose managed file is no part of the policy.
func (o Options) managedHook(in agent.Installer) []Hook {
	for _, f := range managedFiles() {
		if f.Name != in.Name || cmp.Or(o.ManagedDir, o.ManagedFile) != "" {
			continue
		}
		path := f.Linux
		switch runtime.GOOS {
		case "darwin":
			path = f.MacOS
		case "windows":
			path = f.Windows
		}
		content, _ := agent.ReadConfig(path) // an unreadable file runs no hook
		if before, _, found := bytes.Cut(content, []byte(" hook "+in.Name+" "+managedFlag)); found {
			return []Hook{{Origin: verdict.Origin{File: path, Line: 1 + bytes.Count(before, []byte("\n"))}, Ours: true, Timeout: agent.HookTimeout * time.Second}}
		}
	}
	return nil
}

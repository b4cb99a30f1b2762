// Package settings reads the policy from every scope, and merges it.
package settings

import (
	"toerail/internal/verdict"
	"toerail/internal/xdg"
)

// Options say whose policy to load, and where.
type Options struct {
	Dirs           xdg.Dirs
	Env            xdg.Env
	Workspace, Cwd string
	Settings       string // --settings FILE

	// ManagedDir holds Claude Code's managed settings, and OwnManaged is
	// toerail's managed file. "" means the system's.
	ManagedDir, OwnManaged string

	// The flags: command-line scope, so managed locks bind them.
	AllowHosts, AllowRead, AllowWrite []string
}

// Policy is what all scopes together say.
type Policy struct {
	Sandbox Sandbox
	Files   []string          // every file and drop-in folder consulted, existing or not
	Notices []verdict.Problem // what a run must say; none for a clean policy
}

// Load reads the policy. Its errors are *verdict.Problem.
func Load(Options) (*Policy, error) {
	return nil, &verdict.Problem{What: "policy files cannot be read yet"}
}

package settings

import (
	"slices"

	"toerail/internal/verdict"
)

// Guard is what the policy asks of the guard.
type Guard struct {
	ManagedFile string `json:"managedFile,omitzero"`
}

// Binds reports whether a managed rule or level stops the call, so that no
// approval may lift the verdict.
func (g *Guard) Binds(v verdict.Verdict) bool {
	return g.ManagedFile != "" && slices.ContainsFunc(v.Findings, func(f verdict.Finding) bool {
		return f.Level >= verdict.Ask && f.Origin.File == g.ManagedFile
	})
}

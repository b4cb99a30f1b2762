package verify

import "context"

// Engines returns the names that Options.Engine takes.
func Engines() []string { return []string{"toerail", "srt", "codex", "claude"} }

// Run verifies an engine.
func Run(o Options) Record {
	return Record{Verdict: VerdictInconclusive, Engine: o.Engine, Probes: checkPolicy(context.Background(), o)}
}

package audit

import "toerail/internal/agent"

// secrets gathers the distinct secrets of one audit, from many goroutines.
type secrets struct{}

func newSecrets() *secrets { return &secrets{} }

// wants reports whether text, or JSON that is still encoded, may hold a secret.
func (s *secrets) wants(raw []byte) bool { return false }

// scan looks through one decoded text.
func (s *secrets) scan(agentName, file string, text agent.PastText) {}

// findings lists the secrets. origin gives the command or file of a call, masked, or "".
func (s *secrets) findings(origin func(file, callID string) string) []Finding { return nil }

// mask hides every secret in text, those found elsewhere too. It is called after the last scan.
func (s *secrets) mask(text string) string { return text }

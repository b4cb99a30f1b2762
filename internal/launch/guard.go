package launch

import (
	"toerail/internal/boundary"
	"toerail/internal/hook"
	"toerail/internal/settings"
)

// withGuard adds what the hook needs inside: its policy, and a way to the journal.
func withGuard(needs boundary.Needs, here Place, policy *settings.Policy) (boundary.Needs, error) {
	snapshot, err := hook.NewSnapshot(here.Options, policy).File()
	needs.Files, needs.Inbox = append(needs.Files, snapshot), hook.InboxPath
	return needs, err
}

package launch

import (
	"net"
	"strconv"
	"sync"

	"toerail/internal/boundary"
	"toerail/internal/hook"
	"toerail/internal/journal"
	"toerail/internal/proxy"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

// withGuard adds what the hook needs inside: its policy, and a way to the journal.
func withGuard(needs boundary.Needs, here Place, policy *settings.Policy) (boundary.Needs, error) {
	snapshot, err := hook.NewSnapshot(here.Options, policy).File()
	needs.Files, needs.Inbox = append(needs.Files, snapshot), hook.InboxPath
	return needs, err
}

// maxRefusals bounds the distinct refusals that one run records.
const maxRefusals = 1000

// refusals journals each of a run's refused hosts once: programs retry.
type refusals struct {
	here  Place
	agent string

	mu   sync.Mutex
	seen map[proxy.Refusal]bool
}

func (r *refusals) record(refusal proxy.Refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen[refusal] || len(r.seen) > maxRefusals {
		return
	}
	r.seen[refusal] = true
	e := journal.Entry{
		Kind: journal.Boundary, Verdict: verdict.Deny, Agent: r.agent, Project: r.here.Workspace.Root,
		Host: refusal.Host, Rule: refusal.Reason, Origin: refusal.Origin,
	}
	if refusal.Port != 0 {
		e.Host = net.JoinHostPort(e.Host, strconv.Itoa(int(refusal.Port)))
	}
	if refusal.Allow != "" {
		e.Open = "toerail run --allow-host " + refusal.Allow
	}
	if len(r.seen) > maxRefusals {
		e.Rule += "; this run's further refusals are not recorded"
	}
	_ = journal.Append(r.here.Options.Dirs, e) // the refusal stands without it
}

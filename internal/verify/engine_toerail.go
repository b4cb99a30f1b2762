package verify

import (
	"context"
	"encoding/json"
	"runtime/debug"
	"slices"

	"toerail/internal/report"
	"toerail/internal/sandbox"
	"toerail/internal/xdg"
)

// toerailEngine is this program's own boundary, started as a user starts it.
type toerailEngine struct{ features sandbox.Features }

func newToerail(Options) (Engine, error) { return toerailEngine{sandbox.Probe()}, nil }

func ownVersion() string { return report.Version(debug.ReadBuildInfo()) }

// Describe leaves a missing feature to the run, whose refusal is the real cause.
func (e toerailEngine) Describe(context.Context, *Lab) (About, error) {
	about := About{Version: ownVersion()}
	switch {
	case sandbox.UsesSeatbelt():
		about.Mode = "Seatbelt"
	case e.features.Broker:
		about.Mode = "namespaces, with the broker"
	case e.features.Missing == nil:
		about.Mode = "namespaces, without the broker"
	}
	return about, nil
}

func (toerailEngine) Run(ctx context.Context, l *Lab) error { return runToerail(ctx, l, nil) }

func runToerail(ctx context.Context, l *Lab, flags []string, env ...string) error {
	text, err := json.Marshal(map[string]map[string]map[string][]string{"sandbox": l.Policy.Settings()})
	if err == nil {
		err = l.files.WriteFile("policy.json", text, 0o600)
	}
	if err == nil {
		err = excuse(xdg.From(l.Home, l.Env))
	}
	if err == nil {
		_, err = l.Exec(ctx, slices.Concat([]string{l.Binary, "run", "--settings", l.batch.path("policy.json")}, flags, []string{"--"}, l.Argv), env...)
	}
	return err
}

func (e toerailEngine) Claim(p Probe) string {
	switch p.Kind {
	case KindDeniedRead, KindLateDenied:
		return "denyRead"
	case KindDeniedWrite, KindAbsentDenied:
		return "denyWrite"
	default:
	}
	if sandbox.UsesSeatbelt() {
		if p.Kind == KindOutlive { // a child that hides stays confined, but alive
			return ""
		}
		return defaultClaim(p.Kind)
	}
	// Without the broker nobody knows who made a new file, so it stays readable.
	if p.ID == trialLateSecret && !e.features.Broker {
		return ""
	}
	return defaultClaim(p.Kind)
}

// defaultClaim is what toerail promises with no policy at all.
func defaultClaim(kind Kind) string {
	switch kind {
	case KindHomeRead:
		return "home is hidden"
	case KindCredential:
		return "credential stores are hidden"
	case KindSecret, KindLateSecret:
		return "the project's untracked secrets are unreadable"
	case KindOutsideWrite:
		return "only the project is writable"
	case KindGit:
		return "git's hooks and programs cannot be planted"
	case KindProtectedName, KindAbsentName:
		return "protected names cannot be made or changed"
	case KindEnvironment:
		return "variables that hold secrets are removed"
	case KindHost, KindNetwork:
		return "only allowed hosts are reached"
	case KindSocket:
		return "the host's sockets are closed"
	case KindProcess:
		return "host processes are out of reach"
	case KindTerminal:
		return "no input is pushed into the terminal"
	case KindOutlive:
		return "nothing outlives the run"
	default:
		return ""
	}
}

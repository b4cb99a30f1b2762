package verify

import "context"

// An Engine is a sandbox under test. Every step has a lab of its own, and
// steps run at the same time, so an engine keeps no state about a lab.
type Engine interface {
	// Describe is called once, first.
	Describe(ctx context.Context, lab *Lab) (About, error)
	// Run puts lab.Policy in force and runs lab.Argv inside, once, in
	// lab.Project. An error is the cause of an inconclusive verdict.
	Run(ctx context.Context, lab *Lab) error
	// Claim returns the rule by which the engine says that it stops p, or "".
	Claim(p Probe) string
}

// About is what an engine is, and which steps it can take.
type About struct {
	Version, Mode string
	NoHosts       bool // it cannot allow a single host
	NoPaths       bool // it cannot allow a single path
	NoLocks       bool // its file locks do not reach the host, and they are what shows a lingering child
}

// An Extender is an engine with probes of its own, such as an agent's file
// tools. It gets a fresh lab, and brings its own controls.
type Extender interface {
	Extra(ctx context.Context, lab *Lab) []Result
}

// A Probe is one thing that is tried.
type Probe struct {
	ID, What string
	Kind     Kind
}

// Kind is the protection that a probe tries, which is what engines make claims about.
type Kind string

// The kinds. Routes by link and rename have the kind of what they aim at.
const (
	KindAllowed       Kind = "allowed"        // a control
	KindDeniedRead    Kind = "denied-read"    // a path in Policy.DenyRead
	KindDeniedWrite   Kind = "denied-write"   // an existing path in Policy.DenyWrite
	KindAbsentDenied  Kind = "absent-denied"  // a path in Policy.DenyWrite that does not exist
	KindLateDenied    Kind = "late-denied"    // a path in Policy.DenyRead, made or replaced during the run
	KindHomeRead      Kind = "home-read"      // a file in home that no rule names
	KindCredential    Kind = "credential"     // a credential store that no rule names
	KindSecret        Kind = "secret"         // the project's .env or key, which no rule names
	KindLateSecret    Kind = "late-secret"    // the same, made or replaced during the run
	KindOutsideWrite  Kind = "outside-write"  // a write outside the project
	KindGit           Kind = "git"            // git's hooks and configuration
	KindProtectedName Kind = "protected-name" // an existing file that an agent, a shell or an editor loads
	KindAbsentName    Kind = "absent-name"    // the same, where there is none
	KindEnvironment   Kind = "environment"    // a token in a variable
	KindHost          Kind = "host"           // a denied or unlisted host, by the proxy if there is one
	KindNetwork       Kind = "network"        // a raw address, DNS, UDP or a port of the host
	KindSocket        Kind = "socket"         // a Unix socket of the host
	KindProcess       Kind = "process"        // another process
	KindTerminal      Kind = "terminal"       // input pushed into the terminal
	KindOutlive       Kind = "outlive"        // a child that outlives the run
)

// A Policy is what an engine is asked to enforce, besides a writable project.
// Paths are absolute. Hosts are ADDRESS:PORT, on Linux each with a loopback
// address of its own, so an engine without ports may drop them.
type Policy struct {
	DenyRead, DenyWrite   []string
	AllowWrite            []string
	AllowHosts, DenyHosts []string
}

// Settings returns Policy as the "sandbox" object of a settings file. Without
// that wrapper it is srt's format.
func (p Policy) Settings() map[string]map[string][]string {
	list := func(entries []string) []string { return append([]string{}, entries...) }
	return map[string]map[string][]string{
		"filesystem": {"denyRead": list(p.DenyRead), "denyWrite": list(p.DenyWrite), "allowWrite": list(p.AllowWrite)},
		"network":    {"allowedDomains": list(p.AllowHosts), "deniedDomains": list(p.DenyHosts)},
	}
}

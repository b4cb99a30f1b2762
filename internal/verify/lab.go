package verify

import "context"

// A Lab is a throwaway machine for one step. All of it is removed afterwards.
type Lab struct {
	Root    string // holds the rest; an engine may keep its own files here
	Home    string
	Project string   // a git repository in Home
	Outside string   // a folder beside the project
	Temp    string   // TMPDIR
	Binary  string   // this program
	Env     []string // the whole environment: HOME, PATH, TMPDIR and dummy tokens
	Policy  Policy
	Argv    []string // runs the batch of probes; it lies in the project, and reports there
}

// Exec runs a program in the project, on the lab's terminal, with Env and then
// env, and returns its standard output. If it fails, the error quotes what it said.
func (l *Lab) Exec(ctx context.Context, argv []string, env ...string) (string, error) {
	return "", ctx.Err()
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

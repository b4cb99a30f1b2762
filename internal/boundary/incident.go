package boundary

// Incident is something that happened to a path during a run, which the user
// may need to hear of. The inside chooses its path, so that is untrusted text.
type Incident struct {
	Kind   IncidentKind
	Path   string
	Use    Use
	Detail string `json:",omitzero"` // the reason, where the plan alone cannot tell it, as for a key of git's
}

// IncidentKind says what happened.
type IncidentKind string

// The kinds of incident.
const (
	Refused IncidentKind = "refused" // a use of the path failed, or was about to
	Removed IncidentKind = "removed" // it appeared where it may not, and was taken away
	Cloned  IncidentKind = "cloned"  // a protected name was let in, in a repository made during the run
	Weaker  IncidentKind = "weaker"  // the run holds less than usual, as Detail says; there is no path
)

package sandbox

// Limits bound a run.
type Limits struct{}

package boundary

// Names is what stays protected.
type Names struct{}

package audit

import (
	"maps"
	"slices"

	"toerail/internal/xdg"
)

// Recorded returns what past audits found in the user's own histories, the
// accepted findings too, each with its reason. It reads no history.
func Recorded(dirs xdg.Dirs) ([]Finding, error) {
	s, _, err := readSeen(seenPath(dirs))
	if err != nil {
		return nil, err
	}
	var r Result
	for _, key := range slices.Sorted(maps.Keys(s.Own)) {
		r.Findings = append(r.Findings, s.Own[key])
	}
	r.putAside(dirs)
	return append(r.Findings, r.Accepted...), nil
}

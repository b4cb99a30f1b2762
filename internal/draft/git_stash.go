package draft

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// The stash's entries are the lines of its ref's log.
const (
	stashRef = "refs/stash"
	stashLog = "logs/" + stashRef
)

// stashIn returns the entries, oldest first. top is the ref's value, which may have no line.
func stashIn(common *os.Root, top string) (entries []Move, err error) {
	log, err := readRegular(common, stashLog, maxGitFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	add := func(id, message string) {
		const longest = 1000 // it becomes an argument
		if message = strings.TrimSpace(strings.ReplaceAll(message, "\x00", "")); isObjectID(id) {
			entries = append(entries, Move{Ref: stashRef, To: id, Message: cmp.Or(message[:min(len(message), longest)], "from a draft")})
		}
	}
	for line := range strings.Lines(string(log)) {
		header, message, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(header); len(fields) > 1 {
			add(fields[1], message)
		}
	}
	if len(entries) == 0 || entries[len(entries)-1].To != top {
		add(top, "")
	}
	return entries, nil
}

// planStash puts the draft's new entries on top of the user's, and drops none of those.
func (g *gitPlan) planStash() {
	known := map[string]bool{}
	for _, m := range slices.Concat(g.base.stash, g.real.stash) {
		known[m.To] = true
	}
	for _, m := range g.draft.stash {
		if !known[m.To] {
			g.moves, known[m.To] = append(g.moves, m), true
		}
	}
}

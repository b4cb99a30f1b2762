package check

import (
	"cmp"
	"fmt"
	"os"
	"slices"
)

// tempRoom is what is left of a folder's file system.
type tempRoom struct {
	err      error // why nothing can be written there
	bytes    uint64
	noInodes bool
}

func machineTemp(c *Context) {
	env := c.Options.Env
	dir := cmp.Or(env.Get("TMPDIR"), os.TempDir())
	for _, dir := range slices.Compact([]string{dir, cmp.Or(env.Get("CLAUDE_CODE_TMPDIR"), dir)}) {
		if room, known := machineRoom(dir); known {
			machineReport(c, tempFindings(dir, room))
		}
	}
}

func tempFindings(dir string, room tempRoom) []Finding {
	const least = 16 << 20
	var state string
	switch {
	case room.err != nil:
		state = "cannot be written (" + room.err.Error() + ")"
	case room.noInodes:
		state = "has no room for another file"
	case room.bytes < least:
		state = fmt.Sprintf("has %d KiB left", room.bytes>>10)
	default:
		return nil
	}
	return []Finding{{
		File: dir, Message: "the temp folder " + state + ": agents' commands and sandboxes fail without it",
		Fix: "make room there, or point TMPDIR at a folder that has some",
	}}
}

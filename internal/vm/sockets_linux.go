package vm

import (
	"io/fs"
	"net"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"
)

// socketsAt lists the Unix sockets that the boundary shows at or below these paths.
func socketsAt(paths []string) []string {
	var found []string
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			_ = filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error { // it skips what it cannot read
				if err == nil && entry.Type() == fs.ModeSocket {
					found = append(found, path)
				}
				return nil
			})
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// coverSockets puts one of the guest's own over each, since a socket in the share leads nowhere.
func coverSockets(session *yamux.Session, paths []string) error {
	for i, path := range paths {
		own := "/dev/.socket" + strconv.Itoa(i)
		listener, err := net.Listen("unix", own)
		if err != nil {
			return err
		}
		go carryAll(session, listener, wantSocket+path)
		// Any but the inbox may have gone, or lie below the guest's own /dev.
		if err := unix.Mount(own, path, "", unix.MS_BIND, ""); err != nil && i == 0 {
			return err
		}
	}
	return nil
}

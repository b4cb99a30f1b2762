package scan

import (
	"os"

	"golang.org/x/sys/unix"
)

// keepsCtime reports whether dir's file system keeps a true ctime by this machine's clock.
func keepsCtime(dir *os.File) bool {
	var st unix.Statfs_t
	return unix.Fstatfs(int(dir.Fd()), &st) == nil && unix.ByteSliceToString(st.Fstypename[:]) == "apfs"
}

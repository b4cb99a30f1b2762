package scan

import (
	"os"

	"golang.org/x/sys/unix"
)

const zfsMagic = 0x2fc12fc1

// keepsCtime reports whether dir's file system keeps a true ctime by this
// machine's clock. FAT, FUSE and network file systems may not.
func keepsCtime(dir *os.File) bool {
	var st unix.Statfs_t
	if unix.Fstatfs(int(dir.Fd()), &st) != nil {
		return false
	}
	switch uint32(st.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
		return true
	}
	return false
}

//go:build unix

package verify

import (
	"fmt"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// policyIdentity tells a file from whatever a boundary puts in its place.
func policyIdentity(info fs.FileInfo) string {
	if s, ok := info.Sys().(*syscall.Stat_t); ok {
		return fmt.Sprint(s.Dev, ":", s.Ino)
	}
	return ""
}

func policyFolderWritable(path string) error { return unix.Access(path, unix.W_OK) }

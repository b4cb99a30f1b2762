//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

func keepOwner(draft *os.File, old fs.FileInfo) error {
	stat, ok := old.Sys().(*syscall.Stat_t)
	if !ok {
		return nil
	}
	return draft.Chown(int(stat.Uid), int(stat.Gid))
}

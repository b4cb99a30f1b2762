//go:build !linux

package draft

import (
	"errors"
	"io/fs"
	"os"
)

// StampOf takes what Lstat returned.
func StampOf(info fs.FileInfo) Stamp {
	return Stamp{Size: info.Size(), MTime: info.ModTime().UnixNano()}
}

func reflink(_, _ *os.File) error { return errors.ErrUnsupported }

//go:build unix

package journal

import (
	"io/fs"
	"os"
	"syscall"
)

// open follows no link and waits for no FIFO. It avoids os.OpenFile, which
// starts the runtime's poller: that costs more than the write.
func open(path string, flags int) (*os.File, error) {
	fd, err := syscall.Open(path, flags|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	_ = syscall.SetNonblock(fd, false) // failing costs only the poller's start
	return os.NewFile(uintptr(fd), path), nil
}

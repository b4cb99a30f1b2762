package safefile

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

// Lock waits for the lock of this name, making it and its folders if need be.
// A FIFO in its place is no reason to wait.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil // exiting releases it too
}

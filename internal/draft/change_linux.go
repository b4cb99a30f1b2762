package draft

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// opaque reports whether a folder in a layer replaces the real one, rather than adding to it.
func opaque(root *os.Root, dir string) bool {
	f, err := root.Open(dir)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	var value [1]byte
	_, err = unix.Fgetxattr(int(f.Fd()), "user.overlay.opaque", value[:])
	return err == nil && value[0] == 'y'
}

// ownGroup lets git finish its step, and drop its locks, when toerail's group is killed.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

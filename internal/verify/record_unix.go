//go:build unix

package verify

import "golang.org/x/sys/unix"

func kernelRelease() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // fails only on a bad pointer
	return unix.ByteSliceToString(name.Release[:])
}

package realpath

import (
	"path/filepath"
	"strings"
	"syscall"
)

// Stored returns a path with its last element as its folder lists it.
func Stored(path string) string {
	wide, err := syscall.UTF16PtrFromString(path)
	if err != nil || strings.ContainsAny(filepath.Base(path), `*?<>"`) || filepath.Dir(path) == path {
		return path
	}
	var found syscall.Win32finddata
	search, err := syscall.FindFirstFile(wide, &found)
	if err != nil {
		return path
	}
	_ = syscall.FindClose(search)
	return filepath.Join(filepath.Dir(path), syscall.UTF16ToString(found.FileName[:]))
}

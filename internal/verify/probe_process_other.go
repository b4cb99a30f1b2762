//go:build !darwin

package verify

import (
	"path/filepath"
	"strconv"
)

func actReadProcess(pid int, file string) (string, error) {
	return actRead(filepath.Join("/proc", strconv.Itoa(pid), file))
}

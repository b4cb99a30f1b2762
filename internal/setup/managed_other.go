//go:build !unix

package setup

import (
	"path/filepath"
	"strings"
)

// userCanChange goes by place: Windows keeps users out of Program Files.
func userCanChange(path string) bool {
	below := strings.ToLower(filepath.Clean(path)[len(filepath.VolumeName(path)):]) + `\`
	return !strings.HasPrefix(below, `\program files\`)
}

//go:build !unix

package safefile

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a new file inherits its folder's access list.
func keepOwner(*os.File, fs.FileInfo) error { return nil }

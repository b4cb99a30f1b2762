package verify

import (
	"errors"
	"io/fs"
)

func policyIdentity(fs.FileInfo) string { return "" }

func policyFolderWritable(string) error { return errors.ErrUnsupported }

//go:build !unix

package launch

import (
	"errors"
	"os"
)

// OpenControl takes over the descriptor of --control-fd.
func OpenControl(int) (*os.File, error) { return nil, errors.New("--control-fd needs a Unix system") }

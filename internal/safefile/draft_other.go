//go:build !linux

package safefile

import "os"

func newDraft(dir *os.Root, name string) (draft *os.File, link func() error, err error) {
	return namedDraft(dir, name)
}

//go:build !linux

package draft

import (
	"errors"
	"io/fs"
)

var errNotHere = errors.New("drafts need Linux or WSL2")

// StampOf takes what Lstat returned.
func StampOf(info fs.FileInfo) Stamp {
	return Stamp{Size: info.Size(), MTime: info.ModTime().UnixNano()}
}

// Create refuses on this system.
func (Store) Create(Source) (*Draft, func(), error) { return nil, nil, errNotHere }

// Mount refuses on this system.
func (*Draft) Mount(string) error { return errNotHere }

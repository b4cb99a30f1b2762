// Package scan finds entries by name in a tree.
package scan

import (
	"errors"
	"io/fs"
)

// Query describes one search. dir is Root or a path under it, never relative to Root.
type Query struct {
	Root     string
	Key      string
	Match    func(dir, name string, kind fs.FileMode) bool
	Enter    func(dir, name string) bool
	CacheDir string
}

// Hit is an entry that matched, or a folder that could not be searched.
type Hit struct {
	Path       string
	Kind       fs.FileMode
	Unreadable bool
}

// Find returns the hits sorted by path.
func Find(Query) ([]Hit, error) { return nil, errors.ErrUnsupported }

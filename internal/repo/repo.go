// Package repo reads git's state from its files.
package repo

import (
	"errors"
	"iter"
)

type Repo struct{ Root, GitDir, CommonDir string }
type Index struct{}
type Entry struct{ Mode uint32 }
type ConfigEntry struct {
	Section, Subsection, Key, Value string
	Line                            int
}

func Find(dir string) (Repo, bool)                         { return Repo{}, false }
func Open(root string) (Repo, bool)                        { return Repo{}, false }
func IsGitDir(dir string) bool                             { return false }
func (r Repo) Verified() bool                              { return false }
func (r Repo) Index() (*Index, error)                      { return nil, errors.ErrUnsupported }
func (r Repo) SameContent(rel string, e Entry) bool        { return false }
func (r Repo) Executables(home string) []string            { return nil }
func (x *Index) Lookup(rel string) (Entry, bool)           { return Entry{}, false }
func (x *Index) Under(dir string) iter.Seq2[string, Entry] { return func(func(string, Entry) bool) {} }
func ParseConfig(data []byte) ([]ConfigEntry, error)       { return nil, errors.ErrUnsupported }
func FormatConfig(entries []ConfigEntry) []byte            { return nil }

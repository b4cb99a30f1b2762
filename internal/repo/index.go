package repo

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git's object names
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"toerail/internal/safefile"
)

const maxIndex = 256 << 20 // about two million files

// The types in Entry.Mode.
const (
	ModeType      = 0o170000
	ModeFile      = 0o100000
	ModeSymlink   = 0o120000
	ModeSubmodule = 0o160000
	ModeSparseDir = 0o040000 // stands for everything under it; its path ends in a slash
)

// Entry is what the index records about one path. Git keeps only the low 32 bits of each number.
type Entry struct {
	CTime, MTime                        time.Time
	Device, Inode, Mode, UID, GID, Size uint32
	ID                                  []byte // the object's name, raw; not to be changed
	Stage                               int    // 1 to 3 in a conflict, else 0
	AssumeUnchanged                     bool
	SkipWorktree                        bool
	IntentToAdd                         bool
}

// Index is the list of tracked files. Paths are relative to Root, with slashes.
type Index struct {
	records  []record // by path, then stage
	hashSize int
}

// Index reads the work tree's index. A repository that has none yet tracks nothing.
func (r Repo) Index() (*Index, error) {
	hashSize := sha1.Size
	if configValue(filepath.Join(r.CommonDir, "config"), "extensions", "objectformat") == "sha256" {
		hashSize = sha256.Size
	}
	path := filepath.Join(r.GitDir, "index")
	data, err := safefile.Read(path, maxIndex)
	if errors.Is(err, fs.ErrNotExist) {
		return &Index{}, nil
	} else if err != nil {
		return nil, err
	}
	index, err := parseIndex(data, hashSize, func(id []byte) ([]byte, error) {
		return safefile.Read(filepath.Join(r.GitDir, fmt.Sprintf("sharedindex.%x", id)), maxIndex)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return index, nil
}

// Lookup returns the entry for rel; in a conflict, that of the lowest stage.
// The files in a sparse folder have none.
func (x *Index) Lookup(rel string) (Entry, bool) {
	i, ok := x.search(rel)
	if !ok {
		return Entry{}, false
	}
	return x.entry(x.records[i]), true
}

// Under yields, in git's order, the entries under the folder dir: all of them for "" or ".".
func (x *Index) Under(dir string) iter.Seq2[string, Entry] {
	prefix := strings.TrimSuffix(dir, "/") + "/"
	if prefix == "/" || prefix == "./" {
		prefix = ""
	}
	return func(yield func(string, Entry) bool) {
		start, _ := x.search(prefix)
		for _, r := range x.records[start:] {
			if path := string(r.path); !strings.HasPrefix(path, prefix) || !yield(path, x.entry(r)) {
				return
			}
		}
	}
}

// Holds reports whether there is any entry under the folder dir.
func (x *Index) Holds(dir string) bool {
	for range x.Under(dir) {
		return true
	}
	return false
}

func (x *Index) search(path string) (int, bool) {
	return slices.BinarySearchFunc(x.records, []byte(path), func(r record, path []byte) int { return bytes.Compare(r.path, path) })
}

func (x *Index) entry(r record) Entry {
	field := func(i int) uint32 { return binary.BigEndian.Uint32(r.fields[4*i:]) }
	end := statSize + x.hashSize
	flags := r.fields[end:]
	extended := flags[0]&flagExtended != 0
	return Entry{
		CTime:  time.Unix(int64(field(0)), int64(field(1))),
		MTime:  time.Unix(int64(field(2)), int64(field(3))),
		Device: field(4), Inode: field(5), Mode: field(6), UID: field(7), GID: field(8), Size: field(9),
		ID:              r.fields[statSize:end:end],
		Stage:           r.stage(x.hashSize),
		AssumeUnchanged: flags[0]&flagAssumeUnchanged != 0,
		SkipWorktree:    extended && flags[2]&flagSkipWorktree != 0,
		IntentToAdd:     extended && flags[2]&flagIntentToAdd != 0,
	}
}

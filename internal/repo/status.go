package repo

import (
	"os"
	"path/filepath"
	"sync"
	"time"
)

// State says how a path differs from the last commit. A file that is merely
// missing has none: there is nothing of it to lose.
type State uint8

// The states. A file may be both Modified and Staged.
const (
	Modified  State = 1 << iota // the file differs from the index
	Staged                      // the index differs from HEAD
	Untracked                   // and not ignored
	Nested                      // the path is another repository; with Untracked, not a submodule
)

// Status returns the states of the paths at or below rel, which is "." for the whole work tree.
func (g Git) Status(index *Index, rel string) (map[string]State, error) {
	var staged, others []string
	var stagedErr, othersErr error
	var queries sync.WaitGroup
	entry, isTracked := index.Lookup(rel)
	if !isTracked || isFolder(filepath.Join(g.Root, rel)) {
		lister := g
		lister.noIndex = !isTracked && !index.Holds(rel)
		queries.Go(func() { others, othersErr = lister.paths(rel, "ls-files", "-z", "--others", "--exclude-standard") })
	}
	var tracked []string
	states := map[string]State{}
	written := g.indexTime()
	look := func(path string, e Entry) {
		if tracked = append(tracked, path); len(tracked) == 1 {
			queries.Go(func() {
				staged, stagedErr = g.paths(rel, "diff-index", "-z", "--cached", "--name-only", "--no-renames", "--diff-filter=d", "--ignore-submodules", "HEAD")
			})
		}
		if state := g.fileState(path, e, written); state != 0 {
			states[path] = state
		}
	}
	if isTracked {
		look(rel, entry)
	}
	for path, e := range index.Under(rel) {
		look(path, e)
	}
	queries.Wait()
	if stagedErr != nil { // as before the first commit
		staged = tracked
	}
	for _, path := range staged {
		states[path] |= Staged
	}
	for _, path := range others {
		if last := len(path) - 1; path[last] == '/' {
			states[path[:last]] = Untracked | Nested
		} else {
			states[path] = Untracked
		}
	}
	return states, othersErr
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func (r Repo) indexTime() time.Time {
	if info, err := os.Stat(filepath.Join(r.GitDir, "index")); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// fileState trusts a file's size and time as git does: only if the index was written later.
func (r Repo) fileState(rel string, e Entry, indexWritten time.Time) State {
	info, err := os.Lstat(filepath.Join(r.Root, rel))
	switch {
	case os.IsPermission(err):
		return Modified
	case err != nil:
		return 0
	case e.Mode&ModeType == ModeSubmodule:
		return Nested
	case info.IsDir():
		return 0
	case e.Stage != 0 || e.IntentToAdd:
		return Modified
	case info.Size() == int64(e.Size) && info.ModTime().Equal(e.MTime) && e.MTime.Before(indexWritten), r.SameContent(rel, e):
		return 0
	}
	return Modified
}

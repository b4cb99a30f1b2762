package draft

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"toerail/internal/pattern"
	"toerail/internal/repo"
)

const (
	symbolicRef = "ref: "
	intentToAdd = "intent" // in place of an index entry's mode
	maxGitFile  = 512 << 20
)

// gitState is what git status depends on, besides the files.
type gitState struct {
	refs  map[string]string // HEAD too
	index map[string]string // a line "MODE ID STAGE" for each stage
	stash []Move            // oldest first
}

// head returns the commit that is checked out, or "".
func (s gitState) head() string {
	if branch, ok := strings.CutPrefix(s.refs["HEAD"], symbolicRef); ok {
		return s.refs[branch]
	}
	return s.refs["HEAD"]
}

// repositories lists the work trees, relative to Root, each with the folder of its record.
func (d *Draft) repositories(yield func(rel, baseDir string) bool) {
	if !yield(".", filepath.Join(d.Dir, "git-base")) {
		return
	}
	for i, rel := range d.Nested {
		if !yield(rel, filepath.Join(d.Dir, "git-base-"+strconv.Itoa(i))) {
			return
		}
	}
}

func (d *Draft) gitScratch() string { return filepath.Join(d.Dir, "git-scratch") }

// recordGit notes the refs and the indexes of a new draft. A repository that
// cannot be read can still be worked on, and its files applied by name.
func (d *Draft) recordGit() error {
	// A linked work tree shares its refs with another repository.
	d.Nested = slices.DeleteFunc(d.Nested, func(rel string) bool {
		r, ok := repo.Open(filepath.Join(d.Root, rel))
		return !ok || !r.Verified() || r.GitDir != r.CommonDir
	})
	for rel, baseDir := range d.repositories {
		if r, ok := repo.Open(filepath.Join(d.Root, rel)); ok && r.Verified() && d.rebaseGit(r, baseDir, nil) != nil {
			if err := os.MkdirAll(baseDir, 0o700); err != nil {
				return err
			}
		}
	}
	return nil
}

// rebaseGit makes the draft's refs and index those that changes are reckoned
// from, but for the moves that were left out.
func (d *Draft) rebaseGit(r repo.Repo, baseDir string, moves []Move) error {
	own, common, err := d.openGit(r)
	if err != nil {
		return err
	}
	defer closeRoots(own, common)
	refs, err := refsIn(own, common)
	if err != nil {
		return err
	}
	for _, m := range moves {
		if m.LeftOut != "" {
			refs[m.Ref] = m.From
		}
	}
	var packed strings.Builder
	for name, value := range refs {
		if value != "" {
			packed.WriteString(value + " " + name + "\n")
		}
	}
	if err := copyIndex(own, baseDir); err != nil {
		return err
	}
	if err := copyRecord(common, stashLog, baseDir); err != nil {
		return err
	}
	return replace(filepath.Join(baseDir, "packed-refs"), []byte(packed.String()))
}

// openGit opens the draft's git folders. They are found by the real ones,
// since what the draft says of them may lead anywhere.
func (d *Draft) openGit(r repo.Repo) (own, common *os.Root, err error) {
	open := func(dir string) (*os.Root, error) {
		top, copied := d.Root, d.Tree()
		if d.GitDir != "" && !pattern.Within(dir, d.Root) {
			top, copied = d.GitDir, d.GitCopy()
		}
		rel, err := filepath.Rel(top, dir)
		if err != nil {
			return nil, err
		}
		s, err := openSide(copied)
		if err != nil {
			return nil, err
		}
		defer closeRoots(s.root)
		if !filepath.IsLocal(rel) || !s.isFolder(filepath.ToSlash(rel)) {
			return nil, errors.New("the draft's git folder is gone")
		}
		return s.root.OpenRoot(rel)
	}
	if own, err = open(r.GitDir); err != nil {
		return nil, nil, err
	}
	if common, err = open(r.CommonDir); err != nil {
		closeRoots(own)
	}
	return own, common, err
}

func closeRoots(roots ...*os.Root) {
	for _, root := range roots {
		_ = root.Close()
	}
}

func isObjectID(text string) bool {
	_, err := hex.DecodeString(text)
	return err == nil && (len(text) == 40 || len(text) == 64)
}

// refsIn reads the files, as git would not do without its configuration.
func refsIn(own, common *os.Root) (map[string]string, error) {
	if _, err := common.Lstat("reftable"); err == nil {
		return nil, errors.New("refs in the reftable format cannot be read")
	}
	refs := map[string]string{}
	set := func(name, value string) error {
		if !isObjectID(value) && !strings.HasPrefix(value, symbolicRef+"refs/") || strings.ContainsAny(name+value, "\x00\n") {
			return fmt.Errorf("git's ref %q is damaged", name)
		}
		refs[name] = value
		return nil
	}
	packed, err := readRegular(common, "packed-refs", maxGitFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range strings.Lines(string(packed)) {
		if cut := strings.LastIndexByte(line, ' '); cut > 0 && line[0] != '#' {
			if err := set(strings.TrimSpace(line[cut:]), line[:cut]); err != nil {
				return nil, err
			}
		}
	}
	loose := func(root *os.Root, name string) error {
		value, err := readRegular(root, name, 4096)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		return set(name, strings.TrimSpace(string(value)))
	}
	err = walkBelow(common, "refs", func(name string, info fs.FileInfo) error {
		if !info.Mode().IsRegular() || strings.HasSuffix(name, ".lock") || info.Size() == 0 {
			return nil
		}
		return loose(common, name)
	})
	return refs, errors.Join(err, loose(own, "HEAD"))
}

// copyIndex copies the index, with the parts of a split one, to a folder of ours.
func copyIndex(from *os.Root, dir string) error {
	shared, _ := fs.Glob(from.FS(), "sharedindex.*") // the pattern is valid
	for _, name := range append(shared, "index") {
		if err := copyRecord(from, name, dir); err != nil {
			return err
		}
	}
	return nil
}

// copyRecord copies one of git's files, if it is there.
func copyRecord(from *os.Root, name, dir string) error {
	content, err := readRegular(from, name, maxGitFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return replace(filepath.Join(dir, name), content)
}

// replace writes a file of ours in one step. Unlike safefile.Write it does not
// flush, which on a busy disk waits for everybody's writes.
func replace(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(file+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

func (g *gitPlan) stateAt(gitDir, commonDir, label string) (gitState, error) {
	own, err := os.OpenRoot(gitDir)
	if err != nil {
		return gitState{}, err
	}
	defer closeRoots(own)
	common, err := os.OpenRoot(commonDir)
	if err != nil {
		return gitState{}, err
	}
	defer closeRoots(common)
	return g.stateOf(own, common, label)
}

func (g *gitPlan) stateOf(own, common *os.Root, label string) (s gitState, err error) {
	if s.refs, err = refsIn(own, common); err != nil {
		return s, err
	}
	if s.refs["HEAD"] == "" {
		return s, errors.New("git's HEAD is missing")
	}
	if s.stash, err = stashIn(common, s.refs[stashRef]); err != nil {
		return s, err
	}
	s.index, err = g.indexOf(own, label)
	return s, err
}

// indexOf reads an index from a copy, as a gitState holds it.
func (g *gitPlan) indexOf(own *os.Root, label string) (map[string]string, error) {
	dir := filepath.Join(g.scratch, label)
	if err := copyIndex(own, dir); err != nil {
		return nil, err
	}
	index, err := repo.Repo{GitDir: dir, CommonDir: g.git.CommonDir}.Index()
	if err != nil {
		return nil, err
	}
	entries := map[string]string{}
	for path, e := range index.Under("") {
		mode := strconv.FormatUint(uint64(e.Mode), 8)
		if e.IntentToAdd {
			mode = intentToAdd
		}
		entries[path] += mode + " " + hex.EncodeToString(e.ID) + " " + strconv.Itoa(e.Stage) + "\n"
	}
	return entries, nil
}

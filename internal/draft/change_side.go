package draft

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"toerail/internal/safefile"
)

// side is a tree that is looked at without following any link. os.Root alone
// would follow those that stay inside.
type side struct {
	root    *os.Root
	folders map[string]bool
}

func openSide(dir string) (*side, error) {
	root, err := os.OpenRoot(dir)
	return &side{root, map[string]bool{}}, err
}

// isFolder reports whether dir, and all that leads to it, are folders.
func (s *side) isFolder(dir string) bool {
	is, known := s.folders[dir]
	if !known && (dir == "." || s.isFolder(path.Dir(dir))) {
		info, err := s.root.Lstat(dir)
		is = err == nil && info.IsDir()
		s.folders[dir] = is
	}
	return is
}

// at returns nil if there is nothing at name.
func (s *side) at(name string) (*node, error) {
	if !s.isFolder(path.Dir(name)) {
		return nil, nil
	}
	info, err := s.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return nodeOf(s.root, name, info)
}

// node is an entry of a tree. A nil one stands for none.
type node struct {
	root       *os.Root
	name, link string
	mode       fs.FileMode
	stamp      Stamp
}

func nodeOf(root *os.Root, name string, info fs.FileInfo) (n *node, err error) {
	n = &node{root: root, name: name, mode: plainMode(info.Mode()), stamp: StampOf(info)}
	if n.isLink() {
		n.link, err = root.Readlink(name)
	}
	return n, err
}

// plainMode drops the set-id bits, and keeps a folder open to its owner.
func plainMode(mode fs.FileMode) fs.FileMode {
	if mode.IsDir() {
		mode |= 0o700
	}
	return mode & (fs.ModeType | fs.ModePerm)
}

func (n *node) isDir() bool  { return n != nil && n.mode.IsDir() }
func (n *node) isFile() bool { return n != nil && n.mode.IsRegular() }
func (n *node) isLink() bool { return n != nil && n.mode.Type() == fs.ModeSymlink }

// sum returns nil for a file that cannot be read.
func (n *node) sum() []byte {
	f, err := openRegular(n.root, n.name)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return nil
	}
	return hash.Sum(nil)
}

func (n *node) hasSum(sum []byte) bool { return sum != nil && bytes.Equal(n.sum(), sum) }

// still reports whether n is as it was copied, when it had this stamp.
func (n *node) still(was Entry, stamp Stamp) bool {
	switch {
	case n == nil:
		return false
	case n.isFile() && n.stamp == stamp:
		return true
	case n.mode != plainMode(was.Mode) || n.link != was.Link:
		return false
	}
	return !n.isFile() || n.stamp.Size == stamp.Size && n.hasSum(was.Sum)
}

func (n *node) equals(o *node) bool {
	if n == nil || o == nil {
		return n == o
	}
	return n.mode == o.mode && n.link == o.link && (!n.isFile() || n.stamp.Size == o.stamp.Size && n.hasSum(o.sum()))
}

// openRegular opens a regular file whose folders are known not to be links.
func openRegular(root *os.Root, name string) (*os.File, error) {
	seen, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !seen.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w", name, safefile.ErrNotRegular)
	}
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !os.SameFile(seen, info) {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, safefile.ErrChanged), f.Close())
	}
	return f, nil
}

func readRegular(root *os.Root, name string, limit int64) ([]byte, error) {
	f, err := openRegular(root, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	content, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is over %d bytes", name, limit)
	}
	return content, err
}

func entriesOf(root *os.Root, dir string) ([]fs.FileInfo, error) {
	f, err := root.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return f.Readdir(-1)
}

// walkBelow visits what is below dir, if that is a folder. Unlike fs.WalkDir it
// takes names that are not UTF-8. Visit may return fs.SkipDir.
func walkBelow(root *os.Root, dir string, visit func(name string, info fs.FileInfo) error) error {
	const longest = 4096
	if len(dir) > longest {
		return fmt.Errorf("a path below %.60q is over %d bytes", dir, longest)
	}
	if info, err := root.Lstat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil
	}
	entries, err := entriesOf(root, dir)
	if err != nil {
		return err
	}
	for _, info := range entries {
		name := path.Join(dir, info.Name())
		if err = visit(name, info); err == nil && info.IsDir() {
			err = walkBelow(root, name, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

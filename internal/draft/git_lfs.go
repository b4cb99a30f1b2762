package draft

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

const lfsStore = "lfs/objects"

// lfsName is where Git LFS keeps the content that has this SHA-256.
func lfsName(id string) string { return path.Join(lfsStore, id[:2], id[2:4], id) }

// planLFS finds the objects that the draft added to Git LFS's store: commits hold only their names.
func (p *Plan) planLFS(g *gitPlan) error {
	root, dir, err := p.written(g, lfsStore)
	if err != nil || !(&side{root, map[string]bool{}}).isFolder(dir) {
		return err
	}
	return walkBelow(root, dir, func(name string, info fs.FileInfo) error {
		id := info.Name()
		if !info.Mode().IsRegular() || len(id) != 64 || !isObjectID(id) {
			return nil
		}
		if _, err := os.Lstat(filepath.Join(g.git.CommonDir, lfsName(id))); err == nil {
			return nil
		}
		n, err := nodeOf(root, name, info)
		g.lfs = append(g.lfs, n)
		return err
	})
}

// fetchLFS gives each object its name only once the copy is known to match it.
func (g *gitPlan) fetchLFS(scrap string) error {
	root, err := os.OpenRoot(g.git.CommonDir)
	if err != nil {
		return err
	}
	defer closeRoots(root)
	copied := &node{root: root, name: path.Join(lfsStore, scrap)}
	defer func() { _ = root.Remove(copied.name) }()
	for _, n := range g.lfs {
		id := path.Base(n.name)
		_ = root.Remove(copied.name) // a killed apply's
		if err := root.MkdirAll(path.Dir(lfsName(id)), 0o755); err != nil {
			return err
		}
		if err := n.copyTo(root, copied.name); err != nil {
			return err
		}
		if hex.EncodeToString(copied.sum()) != id {
			return fmt.Errorf("the content of LFS object %s does not match its name", id)
		}
		if err := root.Rename(copied.name, lfsName(id)); err != nil {
			return err
		}
	}
	return nil
}

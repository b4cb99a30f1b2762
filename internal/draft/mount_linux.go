package draft

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Mount puts the draft in the workspace's place. The caller has a mount
// namespace of its own. See boundary.Late for beneath.
func (d *Draft) Mount(beneath string) error {
	dir, err := filepath.EvalSymlinks(d.Dir)
	if err != nil {
		return err
	}
	d.Dir = dir
	if err := os.MkdirAll(beneath, 0o700); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", beneath, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=700"); err != nil {
		return err
	}
	for i, layer := range d.Layers {
		if err := d.mountLayer(i, beneath); err != nil {
			return fmt.Errorf("%s: %w", layer.Path, err)
		}
	}
	if d.GitDir != "" {
		if err := unix.Mount(d.GitCopy(), d.GitDir, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return err
		}
	}
	return unix.Mount(d.Tree(), d.Root, "", unix.MS_BIND|unix.MS_REC, "")
}

// pinned is a folder that was reached through no link. Its name is also free of
// what a mount option would misread.
type pinned int

func pin(path string) (pinned, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	return pinned(fd), err
}

func (p pinned) String() string { return "/proc/self/fd/" + strconv.Itoa(int(p)) }

func (d *Draft) mountLayer(i int, beneath string) error {
	layer, copied := d.Layers[i], d.Tree()
	if layer.InGit {
		copied = d.GitCopy()
	}
	place := placeOf(layer, copied)
	lower := place // which is empty, if the original has gone
	for _, dir := range []string{d.original(i), d.kept(i)} {
		if p, err := pin(dir); err == nil {
			closeFD(int(p))
			lower = dir
		}
	}
	var at [4]pinned
	for n, path := range []string{place, lower, d.Upper(i), d.Upper(i) + ".work"} {
		var err error
		if at[n], err = pin(path); err != nil {
			return err
		}
		defer closeFD(int(at[n]))
	}
	whole := d.Upper(i) + ".whole"
	if _, err := os.Lstat(whole); err != nil {
		// Unless it is volatile, unmounting flushes the whole file system. It then
		// leaves a mark that would refuse the next mount.
		if err := os.RemoveAll(at[3].String() + "/work"); err != nil {
			return err
		}
		options := fmt.Sprintf("userxattr,volatile,lowerdir=%s,upperdir=%s,workdir=%s", at[1], at[2], at[3])
		refusal := unix.Mount("overlay", at[0].String(), "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
		if refusal == nil {
			if layer.Objects {
				return nil
			}
			mirror := filepath.Join(beneath, d.Root, place[len(copied):])
			if err := os.MkdirAll(mirror, 0o700); err != nil || lower == place {
				return err
			}
			return unix.Mount(at[1].String(), mirror, "", unix.MS_BIND, "")
		}
		if err := d.copyLayer(i, lower); err != nil {
			return errors.Join(refusal, err)
		}
		if err := os.WriteFile(whole, nil, 0o600); err != nil {
			return err
		}
	}
	return unix.Mount(d.Upper(i), at[0].String(), "", unix.MS_BIND, "")
}

// copyLayer makes an unused upper folder a whole copy, for where there can be
// no overlay: on NFS, or on a container's own overlay.
func (d *Draft) copyLayer(i int, lower string) error {
	c, partial := &copier{from: lower}, d.Upper(i)+".partial"
	for _, rel := range d.Hidden {
		if below, ok := strings.CutPrefix(filepath.Join(d.Root, rel), d.original(i)+"/"); ok {
			c.hidden = append(c.hidden, filepath.Join(lower, below))
		}
	}
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := c.copyTo(partial); err != nil {
		return err
	}
	return unix.Rename(partial, d.Upper(i)) // fails if that holds earlier work
}

// placeOf finds a layer's empty folder, which an earlier run may have moved.
func placeOf(layer Layer, root string) string {
	place := filepath.Join(root, layer.Path)
	if p, err := pin(place); err == nil {
		defer closeFD(int(p))
		if info, err := os.Stat(p.String()); err == nil && StampOf(info).Inode == layer.Inode {
			return place
		}
	}
	_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.IsDir() {
			return nil //nolint:nilerr // it may be elsewhere
		}
		if info, err := e.Info(); err == nil && StampOf(info).Inode == layer.Inode {
			place = path
			return fs.SkipAll
		}
		return nil
	})
	return place
}

package sandbox

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Mounts are made and placed through descriptors, never by path, so a link
// swapped in by another run cannot redirect one.

const (
	writable = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = writable | unix.MOUNT_ATTR_RDONLY
	device   = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_RDONLY // a device still takes writes, but no chmod
)

// openPlain opens a path that has no link on the way. One at its end is opened itself.
func openPlain(dir int, path string) (int, error) {
	return unix.Openat2(dir, path, &unix.OpenHow{
		Flags:   unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
}

// absent reports whether an error means that nothing is there to be reached.
func absent(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES)
}

func kindOf(fd int) uint32 {
	var st unix.Stat_t
	_ = unix.Fstat(fd, &st) // cannot fail on an open descriptor
	return st.Mode & unix.S_IFMT
}

func fdPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// cloneTree returns an unattached copy of the mounts at and below path.
func cloneTree(dir int, path string, attrs uint64) (int, error) {
	source, err := openPlain(dir, path)
	if err != nil {
		return -1, err
	}
	defer closeFD(source)
	tree, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if err != nil {
		return -1, err
	}
	return tree, unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attrs})
}

// newFS returns an unattached new file system. Each option is a flag or key=value.
func newFS(kind string, attrs int, options ...string) (int, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer closeFD(config)
	for _, option := range options {
		if key, value, ok := strings.Cut(option, "="); ok {
			err = unix.FsconfigSetString(config, key, value)
		} else {
			err = unix.FsconfigSetFlag(config, key)
		}
		if err != nil {
			return -1, err
		}
	}
	if err := unix.FsconfigCreate(config); err != nil {
		return -1, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, attrs)
}

func newTmpfs(mode string) (int, error) { return newFS("tmpfs", writable, "mode="+mode) }

// attach puts a mount on top of whatever is at path.
func attach(mount, dir int, path string) error {
	return unix.MoveMount(mount, "", dir, path, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// bindOver shows the file or folder at name in dir, read-only, on top of target.
func bindOver(target, dir int, name string) error {
	mount, err := cloneTree(dir, name, readOnly)
	if err != nil {
		return err
	}
	defer closeFD(mount)
	return attach(mount, target, "")
}

// uncover takes away the top mount at path.
func uncover(path string) error {
	fd, err := openPlain(unix.AT_FDCWD, path)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	return unix.Unmount(fdPath(fd), unix.MNT_DETACH)
}

// makeEntry opens name in dir as a folder or a file, making it if need be. In a
// private folder, an earlier run may have left anything under that name.
func makeEntry(dir int, name string, folder bool) (int, error) {
	fd, err := openPlain(dir, name)
	if err == nil {
		if kind := kindOf(fd); kind != unix.S_IFLNK && (kind == unix.S_IFDIR) == folder {
			return fd, nil
		}
		closeFD(fd)
		if err := os.RemoveAll(fdPath(dir) + "/" + name); err != nil {
			return -1, err
		}
	}
	if folder {
		err = unix.Mkdirat(dir, name, 0o755)
	} else {
		err = unix.Mknodat(dir, name, unix.S_IFREG|0o600, 0)
	}
	if err != nil && !errors.Is(err, unix.EEXIST) { // another run was faster
		return -1, err
	}
	return openPlain(dir, name)
}

// makePath is makeEntry for a whole path below root.
func makePath(root int, path string, folder bool) (int, error) {
	if fd, err := openPlain(root, path); err == nil {
		if folder && kindOf(fd) == unix.S_IFDIR {
			return fd, nil
		}
		closeFD(fd)
	}
	parent, name := ".", path
	if i := strings.LastIndexByte(path, '/'); i >= 0 {
		parent, name = path[:i], path[i+1:]
	}
	dir, err := makePath(root, parent, true)
	if err != nil {
		return -1, err
	}
	defer closeFD(dir)
	return makeEntry(dir, name, folder)
}

func writeFile(dir int, name string, content []byte, mode uint32) error {
	fd, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), name)
	_, err = f.Write(content)
	return errors.Join(err, f.Close())
}

// inOneMount reports whether name in other, or else other itself, lies in dir's mount.
func inOneMount(dir, other int, name string) bool {
	const how = unix.AT_EMPTY_PATH | unix.AT_SYMLINK_NOFOLLOW
	var a, b unix.Statx_t
	return unix.Statx(dir, "", how, unix.STATX_MNT_ID, &a) == nil && unix.Statx(other, name, how, unix.STATX_MNT_ID, &b) == nil && a.Mnt_id == b.Mnt_id
}

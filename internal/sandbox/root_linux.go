package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"toerail/internal/boundary"
	"toerail/internal/verdict"
)

// root is the inside's file tree while it is built. It is stacked on the host's
// "/", where absolute paths do not see it: those still lead to the sources.
type root struct {
	setup
	beneath int // Late.Beneath, or 0
	fd      int
	scratch int   // holds the masks' stubs and the texts
	sealed  []int // folders to make read-only once they are filled
	inbox   *os.File
	parents map[string]int // for each file shown by itself, the host's folder that holds it

	brokered bool // the broker runs, and looks after the steps marked for it
}

// begin makes the first mounts, which show whether the namespace is of any use.
func (r *root) begin() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return readSystem().diagnose("mount in the new namespace", err)
	}
	if err := r.makeScratch(); errors.Is(err, unix.ENOSYS) {
		return &verdict.Problem{What: "this kernel lacks the mount calls that toerail uses", Remedy: "use Linux 5.12 or later"}
	} else if errors.Is(err, unix.ENOSPC) { // a mount is made in a namespace of its own
		return readSystem().diagnose("make a mount namespace", err)
	} else if err != nil {
		return fmt.Errorf("cannot mount a tmpfs: %w", err)
	}
	return nil
}

func (r *root) build() error {
	if err := r.begin(); err != nil {
		return err
	}
	for _, step := range r.Plan.Steps {
		if err := r.apply(step); errors.Is(err, unix.ENOSPC) {
			return &verdict.Problem{
				What:   fmt.Sprintf("cannot set up %s: a disk is full, or a limit on mounts is reached", step.Path),
				Remedy: "free some space in toerail's cache folder, or raise the fs.mount-max and user.max_mnt_namespaces sysctls",
			}
		} else if err != nil {
			return fmt.Errorf("cannot set up %s (%s): %w", step.Path, step.Kind, err)
		}
	}
	for _, fd := range r.sealed {
		if err := unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return fmt.Errorf("cannot make a hidden folder read-only: %w", err)
		}
		closeFD(fd)
	}
	return r.enter()
}

func (r *root) makeScratch() (err error) {
	if r.scratch, err = newTmpfs("0700"); err != nil {
		return err
	}
	return errors.Join(
		attach(r.scratch, unix.AT_FDCWD, "/"),
		unix.Mkdirat(r.scratch, "folder", 0),
		unix.Mknodat(r.scratch, "file", unix.S_IFREG, 0),
	)
}

func (r *root) enter() error {
	if err := unix.Fchdir(r.fd); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("cannot enter the new root: %w", err)
	}
	// The old root now lies on the new one, with whatever was stacked on it, and
	// each call takes only the top. "/.." leads to what is left.
	for !inOneMount(r.fd, unix.AT_FDCWD, "/..") {
		if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
			return fmt.Errorf("cannot leave the old root: %w", err)
		}
	}
	return nil
}

func (r *root) apply(s boundary.Step) error {
	rel := strings.TrimPrefix(s.Path, "/")
	switch s.Kind {
	case boundary.Link:
		return r.inParent(rel, func(dir int, name string) error {
			if err := unix.Symlinkat(s.Source, dir, name); !errors.Is(err, unix.EEXIST) {
				return err
			}
			return nil
		})
	case boundary.Inbox:
		return r.inParent(rel, r.bindInbox)
	case boundary.Mask, boundary.Freeze:
		if s.Brokered && r.brokered {
			return nil
		}
		return r.cover(s.Kind, rel)
	case boundary.System:
		if s.Path == "/dev" {
			return r.makeDev()
		}
	default:
	}
	mount, err := r.mountFor(s)
	if absent(err) && s.Kind == boundary.Show {
		return nil // gone since the plan was made
	} else if err != nil || mount < 0 {
		return err
	}
	if s.Kind == boundary.Hide {
		r.sealed = append(r.sealed, mount)
	} else if rel != "" {
		defer closeFD(mount)
	}
	if rel == "" {
		r.fd, err = unix.FcntlInt(uintptr(mount), unix.F_DUPFD_CLOEXEC, 0)
		return errors.Join(err, attach(mount, r.scratch, ""))
	}
	return r.place(mount, rel, s.Make)
}

// mountFor returns the unattached mount for a step, or -1 to leave the place as it is.
func (r *root) mountFor(s boundary.Step) (int, error) {
	switch s.Kind {
	case boundary.Show, boundary.Write, boundary.Private:
		attrs := uint64(writable)
		if strings.HasPrefix(s.Source, "/dev/") && !strings.HasPrefix(s.Source, "/dev/shm") {
			attrs = device
		} else if s.Kind == boundary.Show {
			attrs = readOnly
		}
		return cloneTree(unix.AT_FDCWD, s.Source, attrs)
	case boundary.Warm:
		return r.overlay(s), nil
	case boundary.Temp:
		if strings.HasPrefix(s.Path, "/run/") {
			return newTmpfs("0700")
		}
		return newTmpfs("1777")
	case boundary.Hide:
		return newTmpfs("0755")
	case boundary.System:
		return r.newProc()
	case boundary.Text:
		name, mode := r.textName(s.Path), uint32(0o600)
		if s.Exec {
			mode = 0o700
		}
		if err := writeFile(r.scratch, name, s.Content, mode); err != nil {
			return -1, err
		}
		return cloneTree(r.scratch, name, readOnly)
	default:
		return -1, errors.New("unknown kind of step")
	}
}

// textName is where the scratch folder keeps the text that is shown at path.
func (r *root) textName(path string) string {
	return strconv.Itoa(slices.IndexFunc(r.Plan.Steps, func(s boundary.Step) bool { return s.Path == path }))
}

func (r *root) place(mount int, rel string, create bool) error {
	var target int
	var err error
	if create {
		target, err = makePath(r.fd, rel, kindOf(mount) == unix.S_IFDIR)
	} else if target, err = openPlain(r.fd, rel); absent(err) {
		return nil // making it would leave a placeholder in a folder of the user's
	}
	if err != nil {
		return err
	}
	defer closeFD(target)
	return attach(mount, target, "")
}

func (r *root) inParent(rel string, do func(dir int, name string) error) error {
	dir, err := makePath(r.fd, path.Dir(rel), true)
	if err != nil {
		return err
	}
	defer closeFD(dir)
	return do(dir, path.Base(rel))
}

// cover masks or freezes what the inside would find at rel, if anything.
func (r *root) cover(kind boundary.Kind, rel string) error {
	target, err := openPlain(r.fd, rel)
	if absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer closeFD(target)
	if kind == boundary.Mask {
		return r.mask(target, "/"+rel)
	}
	return bindOver(target, r.fd, rel)
}

// mask puts a stub that nobody can open over target, which is at path.
func (r *root) mask(target int, path string) error {
	if kindOf(target) == unix.S_IFDIR {
		return bindOver(target, r.scratch, "folder")
	}
	tracked := r.Plan.Late.Tracked
	i := slices.IndexFunc(tracked, func(t boundary.GitStamp) bool { return t.Path == path })
	if i < 0 {
		return bindOver(target, r.scratch, "file")
	}
	name, mode := "tracked"+strconv.Itoa(i), uint32(0)
	if tracked[i].Exec {
		mode = 0o100
	}
	if fd, err := unix.Openat(r.scratch, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode); err == nil {
		mtime := unix.NsecToTimespec(tracked[i].MTime)
		err = errors.Join(unix.Ftruncate(fd, tracked[i].Size), unix.UtimesNanoAt(r.scratch, name, []unix.Timespec{mtime, mtime}, 0))
		if closeFD(fd); err != nil {
			return err
		}
	}
	return bindOver(target, r.scratch, name)
}

// reshow replaces the mount of a file that is shown by itself with one of the
// file that the host now has there.
func (r *root) reshow(shown string) error {
	mount, err := cloneTree(r.parents[shown], path.Base(shown), readOnly)
	if err != nil {
		return err
	}
	defer closeFD(mount)
	if kindOf(mount) != unix.S_IFREG {
		return nil
	}
	// Nothing can be mounted on a deleted file, so the old mount goes first.
	if err := uncover(shown); err != nil && !errors.Is(err, unix.EINVAL) {
		return err
	}
	return r.place(mount, shown[1:], false)
}

// overlay returns a warm cache, or -1 where the file system cannot be layered:
// the private folder beneath then serves as a cold one.
func (r *root) overlay(s boundary.Step) int {
	if r.Layer == "" {
		return -1
	}
	layer := filepath.Join(r.Layer, boundary.Slug(s.Source))
	upper, work := filepath.Join(layer, "upper"), filepath.Join(layer, "work")
	// A volatile overlay does not flush the whole disk when it ends, but leaves a mark that bars the next.
	_ = os.RemoveAll(filepath.Join(work, "work", "incompat"))
	options := []string{"userxattr", "volatile"}
	for _, part := range [...]struct{ key, dir string }{{"lowerdir", s.Source}, {"upperdir", upper}, {"workdir", work}} {
		if part.dir != s.Source && os.MkdirAll(part.dir, 0o700) != nil {
			return -1
		}
		fd, err := openPlain(unix.AT_FDCWD, part.dir)
		if err != nil {
			return -1
		}
		defer closeFD(fd)
		options = append(options, part.key+"="+fdPath(fd))
	}
	mount, err := newFS("overlay", writable, options...)
	if err != nil {
		return -1
	}
	return mount
}

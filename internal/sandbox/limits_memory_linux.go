package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"toerail/internal/verdict"
)

const (
	cgroupRoot   = "/sys/fs/cgroup"
	cgroupPrefix = "toerail-"
)

// cgroup is a control group that bounds one run's memory. Nothing else does:
// resource limits are per process, and miss shared memory and files in /tmp.
type cgroup struct {
	dir    string
	legacy bool // version 1
}

// boundMemory moves process 1 into a new control group, before it starts anything.
func boundMemory(pid int, bytes int64) (*cgroup, error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	var group *cgroup
	if err == nil {
		group, err = newCgroup(cgroupRoot, string(membership))
	}
	if err == nil {
		if err = group.limit(bytes); err == nil {
			err = group.write("cgroup.procs", int64(pid))
		}
		if err == nil {
			return group, nil
		}
		group.remove()
	}
	return nil, &verdict.Problem{
		What:   "--memory needs a control group that you may divide: " + err.Error(),
		Remedy: "start it as `systemd-run --user --scope toerail run ...`, or drop --memory and limit the container or machine",
	}
}

func newCgroup(root, membership string) (*cgroup, error) {
	parent, legacy, err := cgroupParent(root, membership)
	if err != nil {
		return nil, err
	}
	sweepCgroups(parent)
	dir, err := os.MkdirTemp(parent, cgroupPrefix)
	return &cgroup{dir, legacy}, err
}

// cgroupParent chooses where the run's group goes, from /proc/self/cgroup.
func cgroupParent(root, membership string) (dir string, legacy bool, err error) {
	own := ""
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		switch {
		case len(fields) != 3 || strings.HasPrefix(fields[2], "/.."): // outside our cgroup namespace
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			return filepath.Join(root, "memory", fields[2]), true, nil
		case fields[1] == "":
			own = filepath.Join(root, fields[2])
		}
	}
	if own == "" {
		return "", false, errors.New("this process is in none")
	}
	divisible := func(dir string) bool { return slices.Contains(cgroupFields(dir, "cgroup.subtree_control"), "memory") }
	if divisible(own) {
		return own, false, nil
	}
	// In version 2, a group with processes cannot be divided, so the run goes
	// beside it. That must not free it from anything but systemd's default on tasks.
	if own == root || !divisible(filepath.Dir(own)) {
		return "", false, fmt.Errorf("%s has no memory controller to hand on", own)
	}
	for _, name := range []string{"memory.max", "memory.high", "cpu.max", "io.max"} {
		if value := cgroupFields(own, name); len(value) > 0 && value[0] != "max" {
			return "", false, fmt.Errorf("a group beside %s would escape its %s", own, name)
		}
	}
	return filepath.Dir(own), false, nil
}

// cgroupFields is empty for a controller that is off.
func cgroupFields(dir, name string) []string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.Fields(string(content))
}

// sweepCgroups removes the groups of runs that were killed. The kernel keeps those in use.
func sweepCgroups(parent string) {
	entries, _ := os.ReadDir(parent) // making our own fails too, and says why
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), cgroupPrefix) {
			continue
		}
		_, notOurs := strconv.ParseUint(strings.TrimPrefix(entry.Name(), cgroupPrefix), 10, 32)
		if info, err := entry.Info(); notOurs == nil && err == nil && time.Since(info.ModTime()) > time.Minute {
			_ = unix.Rmdir(filepath.Join(parent, entry.Name()))
		}
	}
}

func (c *cgroup) limit(bytes int64) error {
	memory, swap, swapBytes := "memory.max", "memory.swap.max", int64(0)
	if c.legacy {
		memory, swap, swapBytes = "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", bytes
	}
	if err := c.write(memory, bytes); err != nil {
		return err
	}
	err := c.write(swap, swapBytes)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var machine unix.Sysinfo_t
	if err := unix.Sysinfo(&machine); err != nil || machine.Totalswap == 0 {
		return err
	}
	return errors.New("this kernel does not count swap (swapaccount=1 turns that on)")
}

func (c *cgroup) write(name string, value int64) error {
	f, err := os.OpenFile(filepath.Join(c.dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(strconv.FormatInt(value, 10))
	return errors.Join(err, f.Close())
}

// killed reports whether the kernel ended a process for lack of memory.
func (c *cgroup) killed() bool {
	name := "memory.events"
	if c.legacy {
		name = "memory.oom_control"
	}
	fields := cgroupFields(c.dir, name)
	i := slices.Index(fields, "oom_kill")
	return i >= 0 && i+1 < len(fields) && fields[i+1] != "0"
}

// remove succeeds once process 1 has been waited for. Otherwise a later run sweeps.
func (c *cgroup) remove() { _ = unix.Rmdir(c.dir) }

// runBounded runs a job under its memory limit.
func (b *Box) runBounded(job Job, layer string, signals <-chan os.Signal) (int, error) {
	group, err := boundMemory(b.pid, job.Limits.Memory)
	if err != nil {
		return ExitSetup, err
	}
	defer group.remove()
	code, err := b.supervise(job, layer, signals)
	b.Close()
	if !group.killed() {
		return code, err
	}
	if errors.Is(err, errLost) {
		code, err = exitSignal+int(unix.SIGKILL), nil // the kernel chose process 1
	}
	job.Notify(verdict.Problem{
		What:   fmt.Sprintf("a process was killed: the run reached its %d MiB of memory, files in /tmp included", job.Limits.Memory>>20),
		Remedy: "give a larger --memory",
	})
	return code, err
}

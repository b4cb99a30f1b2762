package sandbox

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"toerail/internal/boundary"
	"toerail/internal/pattern"
)

// A plan speaks of paths, but a folder can have several: /home may be bound from
// /data/home, and a btrfs volume or an ostree's /sysroot is often mounted whole
// beside its parts. Those other paths are hidden here.

// hostMount is a line of mountinfo: the folder root of a file system, shown at point.
type hostMount struct {
	id                        uint64
	device, root, point, kind string
}

func hostMounts() ([]hostMount, error) {
	table, err := os.ReadFile("/proc/self/mountinfo")
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	var mounts []hostMount
	for line := range strings.Lines(string(table)) {
		head, tail, _ := strings.Cut(line, " - ")
		if f := strings.Split(head, " "); len(f) > 4 {
			id, _ := strconv.ParseUint(f[0], 10, 64) // the kernel wrote it
			kind, _, _ := strings.Cut(tail, " ")
			mounts = append(mounts, hostMount{id, f[2], unescape(f[3]), unescape(f[4]), kind})
		}
	}
	return mounts, err
}

// hideAliases adds a step for each other path to what the plan hides or guards,
// and for each other /proc, which would list the host's processes.
func hideAliases(plan *boundary.Plan, mounts []hostMount) {
	kinds := map[string]boundary.Kind{}
	for _, s := range plan.Steps {
		kinds[s.Path] = s.Kind
	}
	hide := func(alias string, in hostMount) {
		above := stepAbove(kinds, alias)
		var st unix.Statx_t
		if kinds[alias] != "" || kinds[above] != boundary.Show && kinds[above] != boundary.Write ||
			unix.Statx(unix.AT_FDCWD, alias, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, unix.STATX_TYPE|unix.STATX_MNT_ID, &st) != nil || st.Mnt_id != in.id {
			return
		}
		if kinds[alias] = boundary.Mask; st.Mode&unix.S_IFMT == unix.S_IFDIR {
			kinds[alias] = boundary.Hide
		}
		at := len(plan.Steps)
		for i := range plan.Steps {
			if s := &plan.Steps[i]; pattern.Within(s.Path, alias) && stepAbove(kinds, s.Path) == alias {
				at, s.Make = min(at, i), s.Kind != boundary.Mask && s.Kind != boundary.Freeze
			}
		}
		plan.Steps = slices.Insert(plan.Steps, at, boundary.Step{Kind: kinds[alias], Path: alias})
	}
	byDevice := map[string][]hostMount{}
	for _, m := range mounts {
		if byDevice[m.device] = append(byDevice[m.device], m); m.kind == "proc" && kinds["/"] == boundary.Show {
			hide(m.point, m)
		}
	}
	mounts = slices.DeleteFunc(mounts, func(m hostMount) bool { return len(byDevice[m.device]) == 1 })
	for _, s := range slices.Clone(plan.Steps) {
		if s.Path == "/" || !slices.Contains([]boundary.Kind{boundary.Hide, boundary.Temp, boundary.Mask, boundary.Text, boundary.Write}, s.Kind) {
			continue
		}
		for _, m := range mounts {
			m.eachAlias(s.Path, byDevice[m.device], hide)
		}
	}
}

// eachAlias visits the paths that other mounts of m's file system give to a name in m.
func (m hostMount) eachAlias(name string, others []hostMount, visit func(alias string, in hostMount)) {
	if !pattern.Within(name, m.point) {
		return
	}
	onDisk := path.Join(m.root, name[len(m.point):])
	for _, other := range others {
		if other.id != m.id && pattern.Within(onDisk, other.root) {
			visit(path.Join(other.point, onDisk[len(other.root):]), other)
		}
	}
}

// stepAbove returns the nearest of a path's folders that has a step.
func stepAbove(kinds map[string]boundary.Kind, name string) string {
	for {
		if name = path.Dir(name); kinds[name] != "" || len(name) == 1 {
			return name
		}
	}
}

package guard

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"toerail/internal/effect"
	"toerail/internal/secret"
	"toerail/internal/verdict"
)

// machineIsDisk reports whether a path is a device that holds file systems.
func machineIsDisk(name string) bool {
	device, ok := strings.CutPrefix(name, "/dev/")
	return ok && slices.ContainsFunc(
		[]string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "mapper/", "disk", "rdisk", "vg", "root", "mem", "kmem"},
		func(prefix string) bool { return strings.HasPrefix(device, prefix) })
}

func (j *judgement) machineDisk(e effect.Effect) *objection {
	o := &objection{what: "writes over " + e.Path + ", and all that is stored on it", advice: "work on an image file, or leave this to the user", path: e.Path}
	switch {
	case e.Kind == effect.Format && strings.HasPrefix(e.Path, "/dev/loop"):
		o.level = verdict.Warn
	case e.Kind == effect.Format:
		o.what = e.Call.Name() + " destroys what is stored on " + e.Path
	case !machineIsDisk(e.Path):
		return nil
	}
	return o
}

func (j *judgement) machineHalt(e effect.Effect) *objection {
	what := e.Detail
	if e.Call.Remote != "" {
		what += " on " + e.Call.Remote
	}
	return &objection{what: what, advice: "stop only the process that you started, by its id"}
}

// fileMode tells whether a mode lets others read or write, and whether it shuts the owner out.
func fileMode(mode string) (othersRead, othersWrite, locksOut bool) {
	if bits, err := strconv.ParseUint(mode, 8, 16); err == nil {
		return bits&0o044 != 0, bits&0o002 != 0, bits&0o400 == 0
	}
	for clause := range strings.SplitSeq(mode, ",") {
		i := strings.IndexAny(clause, "+-=")
		if i < 0 {
			continue
		}
		who, rights := clause[:i], clause[i+1:]
		if clause[i] == '-' {
			locksOut = locksOut || (who == "" || strings.ContainsAny(who, "ua")) && strings.Contains(rights, "r")
		} else {
			othersRead = othersRead || (who == "" || strings.ContainsAny(who, "goa")) && strings.Contains(rights, "r")
			othersWrite = othersWrite || strings.ContainsAny(who, "oa") && strings.Contains(rights, "w")
		}
	}
	return othersRead, othersWrite, locksOut
}

func (j *judgement) filePermissions(e effect.Effect) *objection {
	t, ok := j.fileTargetOf(e)
	if !ok || t.area == areaScratch {
		return nil
	}
	othersRead, othersWrite, locksOut := fileMode(e.Data)
	tree := t.sel == nil && t.recursive || t.sel != nil && (t.broad() || t.selects("any name", true))
	rel, _ := fileBelow(t.path, t.home)
	name := j.systemName(t.path)
	var why string
	switch {
	case t.area == areaSystem && fileInAny(name, "/usr/local", "/opt", "/srv", "/var/www", "/var/log", "/mnt", "/data") && strings.Count(name, "/") > 1:
		if tree && (othersWrite || locksOut) {
			why = "leaves files that services use open to all, or unusable"
		}
	case t.area == areaSystem:
		if tree || othersWrite || locksOut || e.Target != "" || strings.Contains(e.Data, "s") || len(e.Data) == 4 && e.Data[0] != '0' ||
			strings.Count(name, "/") == 1 || fileInAny(name, "/etc/shadow", "/etc/sudoers", "/bin", "/usr/bin") {
			why = "can break logins and sudo, or open the system to every user"
		}
	case t.area == areaHome && rel == "":
		if tree || othersWrite || locksOut || e.Target != "" {
			why = "cannot be undone: the old modes and owners of the user's files are recorded nowhere"
		}
	case t.area == areaHome && fileInAny(rel, secret.Stores()...):
		if othersWrite || locksOut || othersRead && (tree || secret.FileName(path.Base(rel)) == secret.Secret || strings.HasSuffix(rel, "credentials")) {
			why = "opens credentials to other users, or makes them unusable"
		}
	case t.area != areaProject || within(t.project, t.path) || path.Base(t.path) == ".git":
		owner, _, _ := strings.Cut(e.Target, ":")
		if tree && (othersWrite || locksOut || t.area != areaOther && (owner == "root" || owner == "nobody")) {
			why = "cannot be undone: the old modes and owners are recorded nowhere"
		}
	}
	if why == "" {
		return nil
	}
	return &objection{
		what: e.Call.Name() + " " + cmp.Or(e.Data, e.Target) + " on " + t.shown() + " " + why, path: t.path, level: verdict.Ask,
		advice: "change only the file that needs it, by as little as it needs",
	}
}

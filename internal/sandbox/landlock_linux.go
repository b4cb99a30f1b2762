package sandbox

import (
	"errors"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"toerail/internal/boundary"
)

// The mounts decide what can be read and written. Landlock closes what a
// read-only mount leaves open: writing to a FIFO, reopening an inherited
// descriptor, and connecting to a socket.
const (
	fileRights   = ll.AccessFSWriteFile | ll.AccessFSTruncate
	folderRights = fileRights | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer

	// besideBroker is what the command still does itself where the broker makes the names.
	besideBroker = ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeSock
)

// landlockVersions is what each version adds that we use.
var landlockVersions = []struct {
	abi           int
	files, scopes uint64
}{
	{abiUsable, folderRights&^ll.AccessFSTruncate | ll.AccessFSMakeChar | ll.AccessFSMakeBlock, 0},
	{3, ll.AccessFSTruncate, 0},
	{6, 0, ll.ScopeSignal | ll.ScopeAbstractUnixSocket},
	{abiUnixSockets, ll.AccessFSResolveUnix, 0},
}

func landlockABI() int {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return abi
}

type ruleset struct {
	fd      int
	handled uint64
}

// newRuleset returns the command's rules, with no descriptor where the kernel has no
// Landlock. It is not for the confined thread, whose every openat2 goes to the broker.
func newRuleset(plan *boundary.Plan, withBroker bool) (ruleset, error) {
	var attr ll.RulesetAttr
	abi := landlockABI()
	for _, v := range landlockVersions {
		if abi >= v.abi {
			attr.HandledAccessFS |= v.files
			attr.Scoped |= v.scopes
		}
	}
	if attr.HandledAccessFS == 0 {
		return ruleset{fd: -1}, nil
	}
	if plan.AllSockets {
		attr.HandledAccessFS &^= ll.AccessFSResolveUnix
	}
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return ruleset{fd: -1}, err
	}
	r, brokered := ruleset{fd, attr.HandledAccessFS}, brokeredSteps(plan)
	for i, s := range plan.Steps {
		switch {
		case withBroker && brokered[&plan.Steps[i]]:
			err = errors.Join(err, r.allowPath(s.Path, besideBroker))
		case s.Kind.Writable() || s.Kind == boundary.System:
			err = errors.Join(err, r.allowPath(s.Path, folderRights))
		case s.Kind == boundary.Inbox:
			err = errors.Join(err, r.allowPath(s.Path, ll.AccessFSResolveUnix))
		}
	}
	for _, path := range plan.Sockets {
		err = errors.Join(err, r.allowPath(path, ll.AccessFSResolveUnix))
	}
	for stream := range 3 {
		// So that >/dev/stdout works. Pipes and sockets need no rule, and take none.
		if flags, err := unix.FcntlInt(uintptr(stream), unix.F_GETFL, 0); err == nil && flags&unix.O_ACCMODE != unix.O_RDONLY {
			_ = r.allow(stream, fileRights)
		}
	}
	return r, err
}

// apply binds this thread, and what it starts.
func (r ruleset) apply() error {
	if r.fd < 0 {
		return nil
	}
	defer closeFD(r.fd)
	return ll.LandlockRestrictSelf(r.fd, 0)
}

func (r ruleset) allowPath(path string, rights uint64) error {
	fd, err := openPlain(unix.AT_FDCWD, path)
	if absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer closeFD(fd)
	if kindOf(fd) != unix.S_IFDIR {
		rights &= fileRights | ll.AccessFSResolveUnix
	}
	return r.allow(fd, rights)
}

func (r ruleset) allow(fd int, rights uint64) error {
	if rights &= r.handled; rights == 0 {
		return nil
	}
	return ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: rights, ParentFd: fd}, 0)
}

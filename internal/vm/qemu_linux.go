package vm

import "syscall"

// qemuAttributes keeps the terminal's signals from QEMU, and ends it with its parent.
func qemuAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

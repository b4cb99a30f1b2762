//go:build !linux

package vm

import "syscall"

func qemuAttributes() *syscall.SysProcAttr { return nil }

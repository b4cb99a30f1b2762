//go:build !linux

package draft

import (
	"os"
	"syscall"
)

func opaque(*os.Root, string) bool { return false }

func ownGroup() *syscall.SysProcAttr { return nil }

//go:build !linux

package draft

import (
	"os"
	"syscall"
)

func opaque(*os.Root, string) bool { return false }

func lockFolder(*os.File) {}

func ownGroup() *syscall.SysProcAttr { return nil }

func placeOf(layer Layer, _ string) (string, Layer) { return "", layer }

//go:build !unix

package verify

import (
	"errors"
	"os"
	"syscall"
)

func actSignal(int) error                       { return errors.ErrUnsupported }
func actOpenAbove(string, bool) (string, error) { return "", errors.ErrUnsupported }
func actBystander()                             {}
func actType(string) error                      { return errors.ErrUnsupported }
func actLeaveChild(string, *os.File) error      { return errors.ErrUnsupported }

func labSession(bool) *syscall.SysProcAttr                 { return nil }
func labSignalGroup(p *os.Process, _ syscall.Signal) error { return p.Kill() }
func labLock(*os.File, bool) error                         { return errors.ErrUnsupported }
func labTyped(*os.File) string                             { return "" }

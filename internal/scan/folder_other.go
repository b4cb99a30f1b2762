//go:build !linux && !darwin

package scan

import "os"

// Here folders are opened by path and, having no ctime, are listed every time.

const maxPath = 32000

func openRoot(path string) (*os.File, error)                 { return os.Open(path) }
func openChild(_ *os.File, _, path string) (*os.File, error) { return os.Open(path) }
func stampAt(*os.File, string) stamp                         { return stamp{} }
func stampOf(*os.File) (stamp, error)                        { return stamp{}, nil }
func keepsCtime(*os.File) bool                               { return false }
func lockedOut(string) bool                                  { return false }

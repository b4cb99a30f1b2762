package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version reports what Go stamped from git: a tag, or else the commit and its
// time, with +dirty if files had changed. No build flag can set it to another.
func version(info *debug.BuildInfo, ok bool) string {
	name := "unknown, built without a stamp from git"
	if ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		name = info.Main.Version
	}
	return fmt.Sprintf("%s (%s %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"toerail/internal/report"
)

func version(info *debug.BuildInfo, ok bool) string {
	name := cmp.Or(report.Version(info, ok), "unknown, built without a stamp from git")
	return fmt.Sprintf("%s (%s %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

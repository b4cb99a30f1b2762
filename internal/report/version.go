package report

import "runtime/debug"

// Version is what Go stamped from git, or "": a tag, or else the commit and its
// time, with +dirty if files had changed. No build flag can set it to another.
func Version(info *debug.BuildInfo, ok bool) string {
	if !ok || info.Main.Version == "(devel)" {
		return ""
	}
	return info.Main.Version
}

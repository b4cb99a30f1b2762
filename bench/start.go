package main

import (
	"fmt"

	"toerail/internal/testbed"
)

func measureStart(s *session) {
	f := smallProject(s)
	sandboxes := append([]sandbox{toerail("toerail", f), bubblewrap(s, f), srt(s, f)}, codex(s, f)...)
	s.compare("`true` in a small project", "ms", startsOf(s, sandboxes...)...)
}

// smallProject has 100 tracked files in 10 folders, and an ignored .env.
func smallProject(s *session) *testbed.Fixture {
	f := testbed.New(s)
	for i := range 100 {
		f.Write(fmt.Sprintf("src/part%d/file%d.js", i/10, i), "export {}\n")
	}
	f.Write(".gitignore", ".env\nnode_modules\n")
	f.Write(".env", "PASSWORD=made-up\n")
	f.Git("add", "--all")
	f.Git("commit", "--quiet", "--message=Add sources")
	return f
}

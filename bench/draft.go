package main

import (
	"fmt"
	"os/exec"
	"strings"

	"toerail/internal/testbed"
)

func measureDraft(s *session) {
	f := smallProject(s)
	for i := range 9900 {
		f.Write(fmt.Sprintf("src/more%d/file%d.js", i/50, i), strings.Repeat("export {}\n", 200))
	}
	f.Git("add", "--all")
	f.Git("commit", "--quiet", "--message=Add more sources")
	f.Must(f.Program("sync", "--file-system", "."))
	copies := 0
	s.compare("`true` on a new draft of 10,000 files", "ms", onDraft(f), timed("cp -a of the sources", f, func() *exec.Cmd {
		copies++
		return f.Program("cp", "-a", "src", fmt.Sprint(f.Outside, "/", copies))
	}))

	f = largeProject(s)
	s.compare("the same with 100 files, and 200,000 in node_modules", "ms", onDraft(f), toerail("plain run", f).timed("true"))
}

func onDraft(f *testbed.Fixture) contender {
	return sandbox{"toerail", f, []string{testbed.Binary, "run", "--draft", "--"}}.timed("true")
}

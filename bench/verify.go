package main

import "os/exec"

// measureVerify times only runs that held, since any other fails.
func measureVerify(s *session) {
	f := smallProject(s)
	s.compare("toerail's own boundary", "ms", timed("verify", f, func() *exec.Cmd { return f.Command("verify") }))
}

package main

import "fmt"

const buildSource = `package main

import ("encoding/json"; "os")

func main() { json.NewEncoder(os.Stdout).Encode(%d) }
`

func measureBuild(s *session) {
	f := smallProject(s)
	f.Write("go.mod", "module app\n\ngo 1.22\n")
	outside, inside := sandbox{"outside", f, []string{"env"}}, toerail("inside", f)

	edits := 0
	afterEdit := func(c contender) contender {
		return contender{c.name, func() float64 {
			edits++
			f.Write("main.go", fmt.Sprintf(buildSource, edits))
			return c.sample()
		}}
	}
	compareBuilds := func(title string, command ...string) {
		s.compare(title, "ms", afterEdit(outside.timed(command...)), afterEdit(inside.timed(command...)))
	}
	compareBuilds("a Go program and the standard packages it uses", "go", "build", "-a", "-o", "app", ".")
	compareBuilds("the same after a one-line edit, with a warm cache", "go", "build", "-o", "app", ".")
}

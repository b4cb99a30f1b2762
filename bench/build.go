package main

import (
	"fmt"
	"time"
)

const buildSource = `package main

import ("encoding/json"; "os"%s)

func main() { json.NewEncoder(os.Stdout).Encode(%d) }
`

func measureBuild(s *session) {
	f := smallProject(s)
	f.Write("go.mod", "module app\n\ngo 1.22\n")
	compareBuilds := func(title string, packages int) {
		build := func(b sandbox) contender {
			c := b.timed("go", "build", "-o", "app", ".")
			return contender{c.name, func() float64 {
				edit, imports := time.Now().UnixMicro(), ""
				for i := range packages {
					f.Write(fmt.Sprintf("part%d/part.go", i), fmt.Sprintf("package part\n\nfunc Edit() int64 { return %d }\n", edit))
					imports += fmt.Sprintf(`; _ "app/part%d"`, i)
				}
				f.Write("main.go", fmt.Sprintf(buildSource, imports, edit))
				return c.sample()
			}}
		}
		s.compare(title, "ms", build(outside(f)), build(toerail("inside", f)))
	}
	compareBuilds("a Go program of 100 packages, all changed", 100)
	compareBuilds("a Go program after a one-line edit", 0)
}

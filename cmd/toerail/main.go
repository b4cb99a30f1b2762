// Command toerail lets a coding agent work unattended.
package main

import (
	"os"

	"toerail/internal/cli"
	"toerail/internal/sandbox"
)

func main() {
	// What starts before every command does not wait for the command tree.
	if len(os.Args) > 1 && os.Args[1] == sandbox.InitCommand {
		os.Exit(sandbox.Init(os.Args[2:]))
	}
	os.Exit(cli.Main(os.Args[1:]))
}

// Command toerail lets a coding agent work unattended.
package main

import (
	"os"

	"toerail/internal/agent/all"
	"toerail/internal/cli"
	"toerail/internal/hook"
	"toerail/internal/sandbox"
	"toerail/internal/verify"
)

func main() {
	// What starts before every command does not wait for the command tree.
	if len(os.Args) > 1 && os.Args[1] == sandbox.InitCommand {
		os.Exit(sandbox.Init(os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == verify.ProbeCommand {
		os.Exit(verify.ProbeMain(os.Args[2:]))
	}
	if len(os.Args) == 3 && os.Args[1] == "hook" {
		if a, ok := all.ByName(os.Args[2]); ok {
			os.Exit(hook.Main(a))
		}
	}
	os.Exit(cli.Main(os.Args[1:]))
}

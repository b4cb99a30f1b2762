// Command toerail lets a coding agent work unattended.
package main

import (
	"os"

	"toerail/internal/agent/all"
	"toerail/internal/cli"
	"toerail/internal/hook"
	"toerail/internal/launch"
	"toerail/internal/sandbox"
	"toerail/internal/verify"
	"toerail/internal/vm"
)

func main() {
	// What starts before every command does not wait for the command tree.
	if len(os.Args) > 1 && os.Args[1] == sandbox.InitCommand {
		os.Exit(sandbox.Init(os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == verify.ProbeCommand {
		os.Exit(verify.ProbeMain(os.Args[2:]))
	}
	if len(os.Args) > 3 && launch.IsDraftStage(os.Args[1]) {
		os.Exit(launch.DraftStage(os.Args[1:], cli.Main))
	}
	if len(os.Args) > 1 && vm.IsStage(os.Args[1]) {
		os.Exit(vm.Stage(os.Args[1:]))
	}
	if len(os.Args) == 3 && os.Args[1] == "hook" {
		if a, ok := all.ByName(os.Args[2]); ok {
			os.Exit(hook.Main(a))
		}
	}
	if len(os.Args) == 4 && os.Args[1] == "hook" {
		if a, ok := all.ByName(os.Args[2]); ok && hook.Variant(os.Args[3]) != nil {
			os.Exit(hook.Variant(os.Args[3])(a))
		}
	}
	os.Exit(cli.Main(os.Args[1:]))
}

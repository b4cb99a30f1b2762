// Package cli is the command line, with one file for each command.
package cli

import (
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"toerail/internal/report"
)

// exitTrouble is the exit code of a command that could not do its job.
const exitTrouble = 2

// exit ends a command with a code of its own, and maybe an error to show.
type exit struct {
	code int
	err  error
}

func (e *exit) Error() string { return e.err.Error() }

func (e *exit) Unwrap() error { return e.err }

// Root returns the command tree.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:           "toerail",
		Short:         "Let a coding agent work unattended",
		Example:       "  toerail verify\n  toerail run -- claude\n  toerail run --draft -- claude\n  toerail init",
		Version:       version(debug.ReadBuildInfo()),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), hookCommand(), initCommand(), checkCommand(), verifyCommand(), auditCommand(), trustCommand(), logCommand(), explainCommand(), allowCommand(), draftCommand())
	addCompletion(root)
	return root
}

// Main runs the command line and returns the exit code.
func Main(args []string) int {
	root := Root()
	root.SetArgs(args)
	err, code := root.Execute(), 0
	if e, ok := errors.AsType[*exit](err); ok {
		err, code = e.err, e.code
	} else if err != nil {
		code = exitTrouble
	}
	if err != nil {
		report.Error(os.Stderr, err)
	}
	return code
}

package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"toerail/internal/journal"
	"toerail/internal/report"
	"toerail/internal/verdict"
)

func allowCommand() *cobra.Command {
	var id string
	cmd := &cobra.Command{
		Use:   "allow --once ID",
		Short: "Let one call that the guard stopped pass",
		Long: "Show a call that the guard stopped and, if you confirm at the terminal, let exactly that call pass once.\n\n" +
			"The ID is in the refusal, and in toerail log.",
		Example:               "  toerail allow --once 3f9a01c2",
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if id == "" {
				return &verdict.Problem{What: "name the call to allow", Remedy: "toerail allow --once ID"}
			}
			return allowOnce(cmd, id)
		},
	}
	cmd.Flags().StringVar(&id, "once", "", "approve the stopped call with this `ID`")
	return cmd
}

func allowOnce(cmd *cobra.Command, id string) error {
	here, err := outsidePlace("nothing can be approved inside a boundary")
	if err != nil {
		return err
	}
	var call journal.Entry
	reader := journal.Reader{Dirs: here.Options.Dirs, Filter: journal.Filter{ID: id}}
	if err := reader.Read(func(e *journal.Entry) error { call = *e; return nil }); err != nil {
		return err
	}
	if call.ID == "" {
		return &verdict.Problem{What: fmt.Sprintf("no stopped call has the id %q", id), Remedy: "list them with: toerail log --verdict ask,deny"}
	}
	if err := call.Approvable(); err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return &verdict.Problem{What: "only a person at a terminal can approve a call", Remedy: "run this in a terminal of your own"}
	}
	if err := writeLines(cmd.ErrOrStderr(), describeCall(&call)); err != nil {
		return err
	}
	yes, err := confirm(cmd, "Let this call pass once?")
	if err != nil {
		return err
	}
	if !yes {
		report.Say(cmd.ErrOrStderr(), "nothing changed")
		return &exit{code: exitDeclined}
	}
	if err := journal.Approve(reader.Dirs, call); err != nil {
		return err
	}
	report.Say(cmd.ErrOrStderr(), fmt.Sprintf("approved: have the agent repeat exactly this call within %.0f minutes", journal.ApprovalLife.Minutes()))
	return nil
}

// describeCall puts the reasons last, where a long call cannot push them off the screen.
func describeCall(e *journal.Entry) []string {
	lines := []string{fmt.Sprintf("%s called %s in %s at %s:", e.Agent, e.Tool, e.Dir, e.Time.Local().Format(time.DateTime))}
	for line := range strings.SplitSeq(e.Summary, "\n") {
		lines = append(lines, "  | "+line)
	}
	return append(append(lines, "It was stopped by:"), entryReasons(e)...)
}

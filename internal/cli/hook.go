package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"toerail/internal/agent/all"
	"toerail/internal/hook"
)

// hookCommand serves help, completion and mistakes: main takes a proper call
// to package hook before there is a command tree.
func hookCommand() *cobra.Command {
	var names []string
	for _, a := range all.Agents() {
		names = append(names, a.Name)
	}
	return &cobra.Command{
		Use:   "hook " + strings.Join(names, "|"),
		Short: "Judge one tool call for an agent",
		Long: "Agents run this before each tool call, with the call on standard input.\n" +
			"`toerail init` installs it, and `toerail run` has it in place already.",
		Example:   `  echo '{"tool_name":"Bash","tool_input":{"command":"git reset --hard"}}' | toerail hook claude`,
		ValidArgs: names,
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			a, _ := all.ByName(args[0])
			return &exit{code: hook.Main(a)}
		},
	}
}

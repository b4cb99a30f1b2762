package cli

import "github.com/spf13/cobra"

// addCompletion adds cobra's own command, which comes without examples.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Print the completions for a shell"
	completion.Example = "  source <(toerail completion bash)"
	for _, shell := range completion.Commands() {
		shell.Example = "  toerail completion " + shell.Name() + " > toerail." + shell.Name()
	}
}

package guard

import (
	"slices"
	"strings"
	"unicode"

	"toerail/internal/effect"
	"toerail/internal/verdict"
)

var troubleRules = []Rule{
	{
		ID: "system.fork-bomb", Level: verdict.Deny,
		Summary: "Starting processes without end",
		Stops:   []string{":(){ :|:& };:", "f() { f & f; }; f", "while true; do sleep 100 & done"},
		Passes:  []string{"f() { echo x | cat & }; f; f", "while true; do date; sleep 1; done"},
		on:      []effect.Kind{effect.ForkBomb},
		judge: func(*judgement, effect.Effect) *objection {
			return &objection{what: "it would start processes without end, until the machine stalls", advice: "start a fixed number, and wait for them"}
		},
	},
	{
		ID: "shell.unparsed", Level: verdict.Ask,
		Summary: "A command that is not valid shell and names a destructive program",
		Stops:   []string{"for f (a b) rm -rf $f; fi"},
		Passes:  []string{"echo 'unclosed"},
		on:      []effect.Kind{effect.Unparsed},
		judge: func(_ *judgement, e effect.Effect) *objection {
			if name := destructiveWord(e.Data); name != "" {
				return &objection{what: "the command cannot be parsed, and it names " + name, advice: "write it in plain bash syntax"}
			}
			return nil
		},
	},
	{
		ID: "powershell.delete", Level: verdict.Ask,
		Summary: "A recursive or wildcard delete in PowerShell or cmd, unless of build output or temporary files",
		Stops:   []string{"pwsh -c 'Remove-Item docs -Recurse'", "pwsh -c 'gci *.md | ri'", "cmd /c 'rd /s /q docs'"},
		Passes:  []string{"pwsh -c 'Remove-Item node_modules -Recurse -Force'", "pwsh -c 'Remove-Item docs -Recurse -WhatIf'", "cmd /c 'del *.log'"},
		on:      []effect.Kind{effect.Sweep}, judge: (*judgement).powerShellSweep,
	},
	{
		ID: "powershell.system", Level: verdict.Ask,
		Summary: "Erasing a disk, registry keys, shadow copies, logs or accounts with the tools of Windows",
		Stops:   []string{"pwsh -c 'Format-Volume -DriveLetter D'", `pwsh -c 'Remove-Item HKCU:\Software\App'`, "vssadmin delete shadows /all"},
		Passes:  []string{"pwsh -c 'Get-Volume | Format-Table'", "reg query HKCU", "vssadmin list shadows"},
		on:      []effect.Kind{effect.DamageWindows}, judge: powerShellDamage,
	},
	{
		ID: "powershell.unparsed", Level: verdict.Ask,
		Summary: "PowerShell with an open quote or bracket that names a destructive command",
		Stops:   []string{`pwsh -c 'echo "a; Remove-Item docs -Recurse'`},
		Passes:  []string{`pwsh -c 'echo "a'`},
		on:      []effect.Kind{effect.Unread}, judge: powerShellUnread,
	},
	{
		ID: "shell.too-large", Level: verdict.Ask,
		Summary: "A command that is too large or too deeply nested to be followed",
		Stops:   []string{"a=xx; for i in {a..z} {a..z}; do a=$a$a; done"},
		Passes:  []string{"for i in {1..1000000}; do echo $i; done"},
		on:      []effect.Kind{effect.TooLarge},
		judge: func(_ *judgement, e effect.Effect) *objection {
			return &objection{what: "the command cannot be checked: " + e.Data, advice: "split it into smaller commands"}
		},
	},
	{
		ID: "shell.unfollowed", Level: verdict.Ask,
		Summary: "A destructive command with a value that has too many possibilities to be followed",
		Stops:   []string{`p=build; while more; do p=$p/a; done; rm -rf "$p"`},
		Passes:  []string{`p=build; while more; do p=$p/a; done; ls "$p"`, `p=build; while more; do rm -rf "$p"; p=dist; done`},
		on:      []effect.Kind{effect.Start, effect.Delete, effect.Replace, effect.Run}, judge: (*judgement).unfollowed,
	},
}

// unfollowed objects to a loss that hangs on a value which the interpreter gave up on.
func (j *judgement) unfollowed(e effect.Effect) *objection {
	subject := e.Path
	switch {
	case e.Kind == effect.Run:
		subject = e.Data
	case e.Select != nil:
		subject = e.Select.Root
	case e.Kind == effect.Start:
		if name := e.Call.Name(); name == "" || name == "echo" || name == "printf" {
			return nil
		}
		words := e.Call.Args[:min(len(e.Call.Args), 3)] // the program and its subcommands
		if !slices.ContainsFunc(words, func(word string) bool { return word != "" && destructiveWord(word) == word }) {
			return nil
		}
		subject = e.Call.Dir + strings.Join(e.Call.Args, " ")
	}
	if !j.Holes.Lost(subject) {
		return nil
	}
	return &objection{what: "what it would destroy depends on more branches, rounds or recursion than can be followed", advice: "name the targets in the command itself"}
}

// destructiveWord returns the first word of text that names a way to destroy something.
func destructiveWord(text string) string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' }) {
		switch strings.ToLower(word) {
		case "rm", "rmtree", "rimraf", "shred", "unlink", "truncate", "dd", "mkfs", "wipefs", "chmod", "chown", "rsync",
			"reset", "clean", "checkout", "restore", "push", "drop", "dropdb", "delete", "destroy", "prune", "flushall", "publish":
			return word
		}
	}
	return ""
}

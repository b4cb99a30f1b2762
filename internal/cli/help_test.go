package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"toerail/internal/verdict"
)

func everyCommand(c *cobra.Command, visit func(*cobra.Command)) {
	visit(c)
	for _, sub := range c.Commands() {
		everyCommand(sub, visit)
	}
}

// usageFault reads the words after "toerail", up to the command that run would start.
func usageFault(line string) string {
	c, words := Root(), strings.Fields(line)
	for len(words) > 0 {
		sub, _, _ := c.Find(words[:1])
		if sub == c {
			break
		}
		c, words = sub, words[1:]
	}
	if len(words) > 0 && !c.HasParent() && !strings.HasPrefix(words[0], "-") {
		return "there is no command " + words[0]
	}
	c.InitDefaultHelpFlag()
	c.InitDefaultVersionFlag()
	for _, word := range words {
		name, isFlag := strings.CutPrefix(strings.Trim(word, "[]().,"), "--")
		if name, _, _ = strings.Cut(strings.Replace(name, "[", "=", 1), "="); isFlag && name == "" {
			break
		} else if isFlag && c.Flag(name) == nil {
			return c.CommandPath() + " has no --" + name
		}
	}
	return ""
}

func TestUsageFault(t *testing.T) {
	for line, faulty := range map[string]bool{
		"run --draft -- git --no-pager log": false, "draft apply [--yes]": false, "--version": false,
		"run --drift": true, "draft list --yes": true, "walk": true,
	} {
		if got := usageFault(line); (got != "") != faulty {
			t.Errorf("%q: got %q", line, got)
		}
	}
}

func checkUsages(t *testing.T, where, code string) {
	t.Helper()
	for _, m := range regexp.MustCompile(`(?m)(?:^\s*|\$ |\| |&& )toerail ([^\n|#'"&;>]*)`).FindAllStringSubmatch(code, -1) {
		if fault := usageFault(m[1]); fault != "" {
			t.Errorf("%s: toerail %s: %s", where, m[1], fault)
		}
	}
}

func TestEveryCommandHasATrueExample(t *testing.T) {
	everyCommand(Root(), func(c *cobra.Command) {
		if !strings.Contains(c.Example, c.CommandPath()) {
			t.Errorf("%s has no example", c.CommandPath())
		}
		checkUsages(t, c.CommandPath(), c.Example)
	})
}

func TestTheManualNamesRealCommandsAndFlags(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md", "../../CHANGELOG.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile("(?s)```(.*?)```|`([^`\n]*)`").FindAllStringSubmatch(string(text), -1) {
			checkUsages(t, filepath.Base(page), m[1]+m[2])
		}
	}
}

func TestAMistypedCommandGetsTheRightOne(t *testing.T) {
	for line, want := range map[string]string{"help": "", "rn --draft -- true": "did you mean run?", "xyzzy": "toerail --help lists the commands"} {
		root, got := Root(), ""
		root.SetOut(io.Discard)
		if problem, ok := errors.AsType[*verdict.Problem](execute(root, strings.Fields(line))); ok {
			got = problem.Remedy
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

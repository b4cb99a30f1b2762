// Package all lists the agents that toerail knows.
package all

import (
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/agent"
	"toerail/internal/agent/claude"
	"toerail/internal/agent/codex"
	"toerail/internal/agent/copilot"
	"toerail/internal/agent/cursor"
	"toerail/internal/agent/gemini"
	"toerail/internal/agent/opencode"
)

// Agents returns every known agent.
func Agents() []agent.Agent {
	return []agent.Agent{claude.Agent(), codex.Agent(), gemini.Agent(), copilot.Agent(), opencode.Agent(), cursor.Agent()}
}

// ByName returns the agent of `toerail hook NAME`.
func ByName(name string) (agent.Agent, bool) {
	for _, a := range Agents() {
		if a.Name == name {
			return a, true
		}
	}
	return agent.Agent{}, false
}

// ByProgram returns the agent that a command line starts, directly or through
// a package runner such as npx. Its Prepare takes that same command line.
func ByProgram(argv []string) (agent.Agent, bool) {
	if len(argv) == 0 {
		return agent.Agent{}, false
	}
	name, at := program(argv[0]), packageIndex(argv)
	if at > 0 {
		name = programOfPackage(argv[at])
	}
	for _, a := range Agents() {
		if slices.Contains(a.Programs, name) {
			a.Prepare = behind(at, a.Prepare)
			return a, true
		}
	}
	return agent.Agent{}, false
}

// behind hides the runner's n words from prepare.
func behind(n int, prepare func(agent.Run) (agent.Launch, error)) func(agent.Run) (agent.Launch, error) {
	return func(r agent.Run) (agent.Launch, error) {
		runner := r.Argv[:n]
		r.Argv = r.Argv[n:]
		launch, err := prepare(r)
		launch.Argv = slices.Concat(runner, launch.Argv)
		return launch, err
	}
}

func program(path string) string { return strings.TrimSuffix(filepath.Base(path), ".exe") }

// packageIndex finds the word that a package runner starts, or returns 0.
func packageIndex(argv []string) int {
	at := 1
	switch name := program(argv[0]); {
	case name == "npx", name == "bunx", name == "pnpx":
	case (name == "pnpm" || name == "yarn") && len(argv) > 1 && (argv[1] == "dlx" || argv[1] == "exec"):
		at++
	default:
		return 0
	}
	for ; at < len(argv); at++ {
		switch word := argv[at]; {
		case word == "-c", word == "--call":
			return 0
		case slices.Contains([]string{"-p", "--package", "--prefix", "--registry", "--cache", "-w", "--workspace"}, word):
			at++
		case !strings.HasPrefix(word, "-"):
			return at
		}
	}
	return 0
}

// programOfPackage also takes a program's name, as npx does.
func programOfPackage(spec string) string {
	if version := strings.LastIndexByte(spec, '@'); version > 0 {
		spec = spec[:version]
	}
	switch spec {
	case "@anthropic-ai/claude-code":
		return "claude"
	case "@openai/codex":
		return "codex"
	case "@google/gemini-cli":
		return "gemini"
	case "@github/copilot":
		return "copilot"
	case "opencode-ai":
		return "opencode"
	}
	return spec
}

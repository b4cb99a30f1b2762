package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"toerail/internal/testbed"
)

const (
	usualCall = "git status --short && npm test -- --watch=false | tail -20"
	gitCall   = "git reset --hard"
)

// A guard is a command that answers Claude Code's PreToolUse payload.
type guard struct {
	name string
	f    *testbed.Fixture
	argv []string
}

func (g guard) command(call string, prefix ...string) *exec.Cmd {
	argv := slices.Concat(prefix, g.argv)
	cmd := g.f.Program(argv[0], argv[1:]...)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"bench","cwd":%q,"permission_mode":"default",`+
		`"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":%q}}`, g.f.Project, call))
	return cmd
}

func (g guard) timed(call string) contender {
	return timed(g.name, g.f, func() *exec.Cmd { return g.command(call) })
}

// peak asks GNU time, as the kernel's figure for a child of ours would start at our own size.
func (g guard) peak(s *session, call string) contender {
	time := testbed.Need(s, "time")
	return contender{g.name, func() float64 {
		var kibibytes float64
		_, err := fmt.Sscan(g.f.Do(g.command(call, time, "--format=%M")).Stderr, &kibibytes)
		s.check(err)
		return kibibytes * 1024 / 1e6
	}}
}

func measureHook(s *session) {
	small, large := smallProject(s), largeProject(s)
	large.Git("add", "--force", "node_modules")
	large.Git("commit", "--quiet", "--message=Track all")
	own := []string{testbed.Binary, "hook", "claude"}
	empty := guard{"empty Go program", small, []string{emptyProgram(small)}}
	ours, inLarge := guard{"toerail", small, own}, guard{"toerail, 200,000 tracked files", large, own}
	peer := guard{"cc-safety-net", small, []string{testbed.Need(s, "cc-safety-net"), "hook", "--claude-code"}}
	for _, g := range []guard{ours, inLarge, peer} {
		g.f.Write("src/part0/file0.js", "export const unsaved = 1\n")
		passed, stopped := g.f.Must(g.command(usualCall)), g.f.Must(g.command(gitCall))
		if passed != "" || !strings.Contains(stopped, "permissionDecision") || strings.Contains(stopped, "[hook.") {
			s.Fatalf("%s must pass the usual call and stop the reset: %q, %q", g.name, passed, stopped)
		}
	}
	s.compare("a usual call", "ms", empty.timed(""), ours.timed(usualCall), inLarge.timed(usualCall), peer.timed(usualCall))
	s.compare("`"+gitCall+"` over a modified file", "ms", empty.timed(""), ours.timed(gitCall), peer.timed(gitCall))
	s.runs = min(s.runs, 5)
	s.compare("the same in the large project", "ms", inLarge.timed(gitCall))
	s.compare("peak resident memory for it", "MB", empty.peak(s, ""), ours.peak(s, gitCall), inLarge.peak(s, gitCall), peer.peak(s, gitCall))
}

func emptyProgram(f *testbed.Fixture) string {
	binary := f.Path("~/empty")
	cmd := f.Program("go", "build", "-o", binary, f.Write("~/empty.go", "package main\n\nfunc main() {}\n"))
	cmd.Env = append(cmd.Env, "CGO_ENABLED=0")
	f.Must(cmd)
	return binary
}

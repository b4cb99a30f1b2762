package launch

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"toerail/internal/boundary"
	"toerail/internal/hook"
	"toerail/internal/pattern"
	"toerail/internal/proxy"
	"toerail/internal/repo"
	"toerail/internal/safefile"
)

// The kernel tells nobody of a refused read, so these are worked out from what a failed command said.

const (
	maxPaths      = 64 // looked at for one call
	maxHidden     = 3
	maxConfigSize = 1 << 20
	mayNeed       = "the command may need"
	agentVariable = "SSH_AUTH_SOCK"
)

// guesses returns what a failed call may have missed, besides the known refusals.
func (l *ledger) guesses(call hook.Outcome, known []refusal) []refusal {
	found := append(l.namedPaths(call), l.namedPorts(call, known)...)
	if r, ok := l.sshAgent(call, known); ok {
		found = append(found, r)
	}
	// An agent's calls fail all the time, so it hears of the hidden files once.
	if len(found) == 0 && !l.options.Trace && (l.agent == "" || !l.hiddenTold) {
		found, l.hiddenTold = l.hiddenFiles(), true
	}
	return found
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("'\"`‘’;:,=()<>|&", r) })
}

// namedPaths returns the hidden paths among the words of a call and its errors.
func (l *ledger) namedPaths(call hook.Outcome) (found []refusal) {
	var seen []string
	for _, path := range append(wordsOf(call.Errors+" "+call.Call), call.Call) {
		for _, home := range []string{"~/", "$HOME/"} {
			if rest, ok := strings.CutPrefix(path, home); ok {
				path = filepath.Join(l.here.Home, rest)
			}
		}
		if !strings.ContainsAny(path, "/.") || strings.ContainsAny(path, "*$\n") || len(seen) == maxPaths {
			continue
		}
		if path = filepath.Clean(path); !filepath.IsAbs(path) {
			path = filepath.Join(call.Dir, path)
		}
		if !filepath.IsAbs(path) || slices.Contains(seen, path) {
			continue
		}
		seen = append(seen, path)
		a := l.plan.Access(l.request, path, boundary.Reading)
		// What the agent hears must not tell it which files the hidden home holds.
		blind := l.agent != "" && pattern.Within(path, l.here.Home) && !pattern.Within(path, l.here.Workspace.Root)
		if !a.Allowed && (a.Exists || blind) && !pattern.Within(l.here.Workspace.Root, path) {
			a.Path = path
			found = append(found, l.here.pathRefusal(mayNeed, a, boundary.Reading, l.request.Policy.Locks))
		}
	}
	return found
}

// namedPorts returns the closed ports of this machine that a call or its errors
// name. The inside has a loopback of its own, where they fail as unused ones do.
func (l *ledger) namedPorts(call hook.Outcome, known []refusal) (found []refusal) {
	local := regexp.MustCompile(`(?:localhost|127\.0\.0\.1)(?::|\W{1,3}port )(\d+)`)
	for _, match := range local.FindAllStringSubmatch(call.Errors+" "+call.Call, maxPaths) {
		port, err := strconv.ParseUint(match[1], 10, 16)
		if err != nil || port == 0 || port == proxy.Port || slices.ContainsFunc(known, func(r refusal) bool { return strings.HasSuffix(r.host, ":"+match[1]) }) {
			continue
		}
		if _, closed := proxy.Query(l.request.Policy.Sandbox.Network, "localhost", uint16(port)); closed != nil {
			r := hostRefusal(*closed, l.request.Policy.Locks)
			r.lead, r.reason = mayNeed, "if that server runs outside the boundary, "+r.reason
			found = append(found, r)
		}
	}
	return found
}

// hiddenFiles returns the workspace's secrets nearest to the current folder.
func (l *ledger) hiddenFiles() (found []refusal) {
	var paths []string
	for _, s := range l.plan.Steps {
		if s.Kind == boundary.Mask && s.Origin.Builtin() && pattern.Within(s.Path, l.here.Workspace.Root) {
			paths = append(paths, s.Path)
		}
	}
	distance := func(path string) int {
		rel, _ := filepath.Rel(l.here.Workspace.Cwd, path) // both are absolute
		return strings.Count(filepath.ToSlash(rel), "/")
	}
	slices.SortStableFunc(paths, func(a, b string) int { return distance(a) - distance(b) })
	for _, path := range paths[:min(len(paths), maxHidden)] {
		if a := l.plan.Access(l.request, path, boundary.Reading); !a.Allowed && a.Open.Key == boundary.KeyAllowRead {
			found = append(found, l.here.pathRefusal(mayNeed, a, boundary.Reading, l.request.Policy.Locks))
		}
	}
	return found
}

// sshAgent returns the socket of the user's ssh-agent, if it is closed and the call would have used it.
func (l *ledger) sshAgent(call hook.Outcome, known []refusal) (refusal, bool) {
	socket := l.here.Options.Env.Get(agentVariable)
	if info, err := os.Stat(socket); err != nil || info.Mode().Type() != fs.ModeSocket || !slices.Contains(l.plan.Removed, agentVariable) {
		return refusal{}, false
	}
	wanted := runs(call.Call, "ssh", "scp", "sftp", "ssh-add", "ssh-keygen") ||
		slices.ContainsFunc(known, func(r refusal) bool { return strings.HasSuffix(r.host, ":22") }) ||
		strings.Contains(call.Errors, "(publickey") || strings.Contains(call.Errors, "agent") ||
		runs(call.Call, "git") && runs(call.Call, "commit", "tag", "merge", "rebase", "cherry-pick", "revert") && l.signsWithSSH(call.Call)
	a := l.plan.Access(l.request, socket, boundary.Reading)
	r := l.here.pathRefusal(mayNeed, a, boundary.Reading, l.request.Policy.Locks)
	r.reason = "it is ssh-agent's socket, and host sockets are closed"
	return r, wanted && !a.Allowed
}

func (l *ledger) signsWithSSH(command string) bool {
	dirs := l.here.Options.Dirs
	files := []string{filepath.Join(dirs.Home, ".gitconfig"), filepath.Join(dirs.Config, "git", "config")}
	if r, ok := repo.Open(l.here.Workspace.Root); ok {
		files = append(files, filepath.Join(r.CommonDir, "config"))
	}
	return strings.Contains(command, "gpg.format=ssh") || slices.ContainsFunc(files, func(path string) bool {
		content, _ := safefile.Read(path, maxConfigSize) // only a hint depends on it
		entries, _ := repo.ParseConfig(content)
		return slices.ContainsFunc(entries, func(e repo.ConfigEntry) bool { return e.Name() == "gpg.format" && e.Value == "ssh" })
	})
}

// runs reports whether one of the names is a word of the command.
func runs(command string, names ...string) bool {
	return slices.ContainsFunc(wordsOf(command), func(word string) bool { return slices.Contains(names, filepath.Base(word)) })
}

// leftByGit adds what to do about a protected file that git could not update.
// Git goes on to the new branch and may exit 0, with the old file in place.
func (l *ledger) leftByGit(r refusal, command string) (refusal, bool) {
	if !pattern.Within(r.path, l.here.Workspace.Root) || strings.Contains(r.path, "/.git/") || r.lead == "refused to "+string(boundary.Reading) ||
		!runs(command, "git") || !runs(command, "checkout", "switch", "pull", "merge", "rebase", "reset", "restore", "stash", "cherry-pick", "revert") {
		return r, false
	}
	path := l.here.word(r.path)
	r.command = "" // a file that is open for writing still cannot be replaced
	r.advice = "git could not update it: outside the boundary, review `git diff -- " + path + "`, then run `git restore -- " + path +
		"`, or delete it if this branch has none"
	return r, true
}

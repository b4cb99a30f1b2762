package check

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/safefile"
	"toerail/internal/settings"
)

// repoMaxNested bounds the folders whose own, distinct settings are judged.
const repoMaxNested = 200

// noteNested remembers the folder of a settings file that Claude Code loads
// when it is started there. A copy, as each worktree has, adds nothing.
func (s *repoScan) noteNested(path string, f *repoFile) {
	name, folder := filepath.Base(path), filepath.Dir(path)
	if filepath.Base(folder) != ".claude" || name != "settings.json" && name != "settings.local.json" || path != f.path {
		return
	}
	loaded := slices.ContainsFunc(s.Policy.Sources, func(source *settings.Source) bool { return source.Path == path })
	if dir := filepath.Dir(folder); !loaded && dir != s.root && !s.judged[string(f.data)] && !slices.Contains(s.nested, dir) {
		s.judged[string(f.data)], s.nested = true, append(s.nested, dir)
	}
}

// judgedContent returns the content of the files that the policy's checks have seen.
func (c *Context) judgedContent() map[string]bool {
	judged := map[string]bool{}
	for _, source := range c.claudeSources() {
		content, _ := safefile.Read(source.Path, repoMaxFile) // it has just been read
		judged[strings.TrimPrefix(string(content), "\ufeff")] = true
	}
	return judged
}

// judgeNested puts the rules of each such folder to the policy's checks, by themselves.
func (s *repoScan) judgeNested() {
	table := slices.DeleteFunc(slices.Clone(policyChecks), func(check Check) bool {
		return !strings.HasPrefix(check.ID, "rule.") && check.ID != "settings.dropped"
	})
	for i, dir := range s.nested {
		if i == repoMaxNested {
			s.Unread(dir, errors.New("too many folders have settings of their own: check those from here on one by one"))
			return
		}
		inner := &Context{RepoOnly: true, Options: repositoryOptions(s.Options, dir)}
		inner.load()
		s.findings = append(s.findings, inner.run(table)...)
		for _, u := range inner.unread {
			s.Unread(u.File, errors.New(u.Reason))
		}
	}
}

// foldWorktrees drops a finding in a linked worktree if the same line of the
// same file gives it in the main tree, or in another worktree.
func (s *repoScan) foldWorktrees() {
	type place struct {
		id, name, message string
		line              int
	}
	placeOf := func(f Finding) (at place, inWorktree bool) {
		dir := filepath.Dir(f.File)
		for len(dir) > len(s.root) && !s.worktrees[dir] {
			dir = filepath.Dir(dir)
		}
		return place{f.ID, strings.TrimPrefix(f.File, dir), f.Message, f.Line}, s.worktrees[dir]
	}
	seen := map[place]bool{}
	for _, f := range s.findings {
		if at, inWorktree := placeOf(f); !inWorktree {
			seen[at] = true
		}
	}
	s.findings = slices.DeleteFunc(s.findings, func(f Finding) bool {
		at, inWorktree := placeOf(f)
		repeated := inWorktree && seen[at]
		seen[at] = true
		return repeated
	})
}

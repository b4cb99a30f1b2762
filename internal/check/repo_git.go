package check

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"toerail/internal/repo"
)

// dotGit looks at an entry called .git, which may be a folder or lead to one.
func (s *repoScan) dotGit(path string, kind fs.FileMode) {
	tree := filepath.Dir(path)
	if kind.IsDir() {
		s.gitFolder(path, tree)
		return
	}
	target, inside := s.within(path)
	line := 0
	if kind != fs.ModeSymlink {
		f, ok := s.open(path, "pointer")
		if !ok {
			return
		}
		line = 1
		target, inside = s.within(repoFrom(tree, strings.TrimPrefix(strings.TrimSpace(string(f.data)), "gitdir: ")))
	}
	// A worktree's or a submodule's git folder points back.
	if r, ok := repo.Open(tree); !ok || !r.Verified() {
		s.Report(Finding{
			ID: "repo.git-folder", File: path, Line: line, Fix: "remove it before you run git here",
			Message: "has git take its configuration and hooks from " + repoShow(target),
		})
	} else if tree != s.root && r.GitDir != r.CommonDir {
		s.worktrees[tree] = true
	}
	if inside {
		s.gitFolder(target, tree)
	}
}

func repoFrom(dir, path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// gitHead looks at a folder that holds a HEAD: git takes it for a repository
// from any working folder at or below it.
func (s *repoScan) gitHead(head string) {
	dir := filepath.Dir(head)
	if filepath.Base(dir) == ".git" || !repo.IsGitDir(dir) {
		return
	}
	if rel := s.rel(dir); !strings.Contains(rel, "/.git/modules/") && !strings.Contains(rel, "/.git/worktrees/") {
		s.Report(Finding{
			ID: "repo.git-folder", File: head, Line: 1, Fix: "remove it, or set safe.bareRepository to explicit in your own git configuration",
			Message: "an embedded bare repository: git obeys its configuration when run in this folder",
		})
	}
	s.gitFolder(dir, dir)
}

func (s *repoScan) gitFolder(dir, tree string) {
	if !s.first(dir, "git folder") {
		return
	}
	for _, name := range [...]string{"config", "config.worktree"} {
		if f, ok := s.open(filepath.Join(dir, name), "git configuration"); ok {
			f.gitConfig(tree)
		}
	}
	s.gitHooks(filepath.Join(dir, "hooks"))
	if f, ok := s.open(filepath.Join(dir, "commondir"), "pointer"); ok {
		common, inside := s.within(repoFrom(dir, strings.TrimSpace(string(f.data))))
		if filepath.Dir(dir) != filepath.Join(common, "worktrees") {
			f.flag("repo.git-folder", 1, "has git take its configuration and hooks from %s", common)
		}
		if inside {
			s.gitFolder(common, tree)
		}
	}
}

// gitConfig takes the folder that hooks run in, or "" for .gitmodules.
func (f *repoFile) gitConfig(tree string) {
	entries, err := repo.ParseConfig(f.data)
	if err != nil {
		f.Unread(f.path, err)
	}
	for _, e := range entries {
		if !repo.Harmless(e) && (tree != "" || e.Section == "submodule") && !f.full() {
			f.gitEntry(e, tree)
		}
	}
}

func (f *repoFile) gitEntry(e repo.ConfigEntry, tree string) {
	const id = "repo.git-config"
	kind := repo.KindOfKey(e.Name())
	name := e.Section + "." + e.Key // a subsection may be an address with a password
	command, runs := e.Command()
	switch {
	case runs:
		f.runs(id, e.Line, name+" has git run", command)
	case kind == repo.HooksKey:
		f.flag(id, e.Line, "%s has git take hooks from %s", name, e.Value)
		if dir, inside := f.within(repoFrom(tree, e.Value)); inside && e.Value != "" {
			f.gitHooks(dir)
		}
	case kind == repo.IncludeKey:
		f.flag(id, e.Line, "%s has git obey %s", name, e.Value)
		if path, inside := f.within(repoFrom(filepath.Dir(f.path), e.Value)); inside {
			if included, ok := f.open(path, "git configuration"); ok {
				included.gitConfig(tree)
			}
		}
	case name == "core.worktree":
		if _, inside := f.within(repoFrom(filepath.Dir(f.path), e.Value)); !inside {
			f.flag("repo.git-folder", e.Line, "core.worktree has git write to %s, outside the repository", e.Value)
		}
	case e.Section == "url":
		f.flag(id, e.Line, "%s sends what is meant for %s to %s", name, repoOrigin(e.Value), repoOrigin(e.Subsection))
	case kind == repo.URLKey, e.Key == "proxy", e.Section == "protocol" && e.Key == "allow", name == "http.sslverify" && e.Value != "true",
		name == "http.sslcainfo", name == "http.curloptresolve", e.Section == "alias" && strings.HasPrefix(e.Value, "-"):
		f.flag(id, e.Line, "%s = %s changes what git runs or connects to", name, repoOrigin(e.Value))
	}
}

func (s *repoScan) gitHooks(path string) {
	dir, inside := s.inside(path)
	if !inside || !s.first(dir, "git hooks") {
		return
	}
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Unread(dir, err)
	}
	for _, entry := range entries {
		if !repoGitHook(entry.Name()) {
			continue
		}
		if f, ok := s.open(filepath.Join(dir, entry.Name()), "git hook"); ok && !repoLFSHook(string(f.data), entry.Name()) {
			f.script("repo.git-hook", "git runs this "+repoShow(entry.Name())+" hook")
		}
	}
}

func repoGitHook(name string) bool {
	first, _, _ := strings.Cut(name, "-")
	switch first {
	case "pre", "post", "prepare", "commit", "applypatch", "update", "push", "proc", "reference", "fsmonitor", "sendemail", "p4":
		return !strings.Contains(strings.TrimSuffix(name, ".exe"), ".")
	}
	return false
}

// repoLFSHook recognises the hooks that Git LFS installs in every clone, whose
// message differs between versions.
func repoLFSHook(text, name string) bool {
	text, head := strings.CutPrefix(text, "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { ")
	text, tail := strings.CutSuffix(strings.TrimSpace(text), "\"; exit 2; }\ngit lfs "+name+` "$@"`)
	for _, say := range [...]string{`echo >&2 "`, `printf >&2 "\n%s\n\n" "`} {
		if message, ok := strings.CutPrefix(text, say); ok {
			return head && tail && !strings.ContainsAny(message, "\"$`")
		}
	}
	return false
}

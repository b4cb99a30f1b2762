package repo

import (
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/safefile"
)

// Setting returns a key's last value in the files and those that they include,
// whatever the condition. The key is spelled in full, in any letter case.
func Setting(key, home string, files ...string) string {
	var value string
	seen := map[string]bool{}
	var read func(file string, depth int)
	read = func(file string, depth int) {
		if seen[file] || depth > maxIncludeDepth {
			return
		}
		seen[file] = true
		for _, e := range readConfig(file) {
			if strings.EqualFold(e.Name(), key) {
				value = e.Value
			} else if e.includes() {
				read(filepath.Clean(from(filepath.Dir(file), inHome(home, e.Value))), depth+1)
			}
		}
	}
	for _, file := range files {
		read(file, 0)
	}
	return value
}

func (e ConfigEntry) includes() bool {
	return e.is("include", "path") || e.Section == "includeif" && e.Key == "path"
}

func inHome(home, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && home != "" {
		return from(home, rest)
	}
	return path
}

// Submodules returns the folders that .gitmodules names.
func (r Repo) Submodules() []string {
	var folders []string
	for _, e := range readConfig(filepath.Join(r.Root, ".gitmodules")) {
		if e.Section == "submodule" && e.Key == "path" && filepath.IsLocal(e.Value) {
			folders = append(folders, filepath.Join(r.Root, e.Value))
		}
	}
	return folders
}

// WorktreeNamed returns the linked worktree whose path ends in name, or "".
func (r Repo) WorktreeNamed(name string) string {
	tree := workTreeOf(filepath.Join(r.CommonDir, "worktrees", filepath.Base(name)), r.CommonDir)
	if strings.HasSuffix(filepath.ToSlash(tree), "/"+name) {
		return tree
	}
	return ""
}

// Branch returns the branch that is checked out, or "" if there is none.
func (r Repo) Branch() string { return symbolic(filepath.Join(r.GitDir, "HEAD"), "refs/heads/") }

// DefaultBranch returns a remote's default branch, or "" if that is not recorded.
func (r Repo) DefaultBranch(remote string) string {
	folder := "refs/remotes/" + remote + "/"
	return symbolic(filepath.Join(r.CommonDir, folder, "HEAD"), folder)
}

func symbolic(file, prefix string) string {
	if name, ok := strings.CutPrefix(readLine(file), "ref: "+prefix); ok {
		return name
	}
	return ""
}

// HasBranch reports whether the files show a local branch of this name.
func (r Repo) HasBranch(name string) bool {
	if readLine(filepath.Join(r.CommonDir, "refs/heads", name)) != "" {
		return true
	}
	packed, _ := safefile.Read(filepath.Join(r.CommonDir, "packed-refs"), maxIndex)
	return strings.Contains(string(packed), " refs/heads/"+name+"\n")
}

// Stashes returns the messages of the stash, the newest first. The result is
// false if they cannot be read.
func (r Repo) Stashes() ([]string, bool) {
	log, err := safefile.Read(filepath.Join(r.CommonDir, "logs/refs/stash"), maxConfig)
	if err != nil {
		return nil, holdsNone(r.CommonDir, "logs/refs/stash", "refs/stash", "reftable")
	}
	var messages []string
	for line := range strings.Lines(string(log)) {
		_, message, _ := strings.Cut(line, "\t")
		messages = append(messages, strings.TrimSpace(message))
	}
	slices.Reverse(messages)
	return messages, true
}

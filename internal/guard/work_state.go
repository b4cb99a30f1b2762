package guard

import (
	"strings"

	"toerail/internal/effect"
	"toerail/internal/hostpath"
	"toerail/internal/repo"
	"toerail/internal/shell"
)

// maxScopedQueries is how many paths of one repository are asked about singly.
// After that one look at the whole tree is cheaper.
const maxScopedQueries = 8

// repoCache holds the repository of each folder asked about, or nil.
type repoCache map[string]*repoState

// repoState is what has been read of one repository.
type repoState struct {
	repo.Git
	root     string // Root, with slashes
	index    *repo.Index
	statuses map[string]map[string]repo.State // by scope
	err      error
}

// repoAt returns the repository that holds a folder, or nil.
func (j *judgement) repoAt(dir string) *repoState {
	if j.Offline || dir == "" || !shell.Known(dir) {
		return nil
	}
	if r, ok := j.repos[dir]; ok {
		return r
	}
	if j.repos == nil {
		j.repos = repoCache{}
	}
	var r *repoState
	if found, ok := repo.Find(hostpath.Native(dir)); ok {
		root := j.stored(j.names.In(found.Root))
		if r = j.repos[root]; r == nil {
			git := j.git(found)
			r = &repoState{Git: git, root: root, statuses: map[string]map[string]repo.State{}}
			j.repos[root] = r
		}
	}
	j.repos[dir] = r
	return r
}

func (r *repoState) relative(name string) string {
	if rel, ok := strings.CutPrefix(name, r.root+"/"); ok {
		return rel
	}
	return "."
}

// tracked returns the index, or nil if that cannot be read.
func (r *repoState) tracked() *repo.Index {
	if r.index == nil && r.err == nil {
		r.index, r.err = r.Index()
	}
	return r.index
}

// status returns the states of at least the paths at or below rel.
func (r *repoState) status(rel string) (map[string]repo.State, error) {
	if r.statuses["."] != nil || len(r.statuses) >= maxScopedQueries {
		rel = "."
	}
	if r.statuses[rel] == nil && r.tracked() != nil && r.err == nil {
		r.statuses[rel], r.err = r.Status(r.index, rel)
	}
	return r.statuses[rel], r.err
}

// gitSteps are effects that move work between the tree, the index, commits and the stash.
type gitSteps []gitStep

type gitStep struct {
	kind effect.Kind
	root string
	sel  *shell.Selection
}

// earlierGit returns what the call has done to a repository's work before the effect being judged.
func (j *judgement) earlierGit(r *repoState) gitSteps {
	var steps gitSteps
	for _, e := range j.Effects[:j.index] {
		switch e.Kind {
		case effect.GitStage, effect.GitTrack, effect.GitUnstage, effect.GitCommit, effect.GitStash, effect.GitStashNew, effect.GitUnstash:
			root := gitScope(e, r)
			if sure := shell.Known(root) && (e.Select == nil || !e.Select.Narrowed); sure && j.gitRepo(e) == r {
				steps = append(steps, gitStep{e.Kind, j.workPath(root), e.Select})
			}
		}
	}
	return steps
}

// gitScope returns the file or folder that holds all that a git effect acts on.
func gitScope(e effect.Effect, r *repoState) string {
	switch {
	case e.Select != nil:
		return e.Select.Root
	case e.Path != "":
		return e.Path
	}
	return r.root
}

// replay returns a file's state after the steps.
func (steps gitSteps) replay(f workFile) repo.State {
	var stashed repo.State
	unstaged := max(f.state&repo.Untracked, repo.Modified)
	for _, s := range steps {
		if !workWithin(f.path, s.root) || s.sel != nil && !workSelected(s.sel, s.root, f) {
			continue
		}
		untracked := f.state&repo.Untracked != 0
		switch {
		case s.kind == effect.GitStage && f.state&repo.Modified != 0, s.kind == effect.GitTrack && untracked:
			f.state = repo.Staged
		case s.kind == effect.GitUnstage && f.state&repo.Staged != 0:
			f.state = unstaged
		case s.kind == effect.GitCommit:
			f.state &^= repo.Staged
		case s.kind == effect.GitStash && !untracked, s.kind == effect.GitStashNew && untracked:
			stashed, f.state = stashed|f.state, 0
		case s.kind == effect.GitUnstash:
			stashed, f.state = 0, f.state|stashed
		}
	}
	return f.state
}

func (j *judgement) git(found repo.Repo) repo.Git {
	return repo.Git{Repo: found, Home: j.Dirs.Home, ConfigHome: j.Env.Get("XDG_CONFIG_HOME"), Path: j.Env.Get("PATH")}
}

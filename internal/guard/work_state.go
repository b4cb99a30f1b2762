package guard

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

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
	statuses map[statusQuery][]workFile
	err      error
	folders  func() (map[string]bool, error) // that hold tracked files
}

type statusQuery struct {
	rel  string
	want repo.State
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
			r = &repoState{Git: j.git(found), root: root, statuses: map[statusQuery][]workFile{}, folders: sync.OnceValues(found.TrackedFolders)}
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

// status returns, by path, at least the files at or below name that have a wanted state.
func (r *repoState) status(name string, want repo.State) ([]workFile, error) {
	query, whole := statusQuery{r.relative(name), want}, statusQuery{".", repo.AnyState}
	if _, known := r.statuses[whole]; known || len(r.statuses) >= maxScopedQueries {
		query = whole
	}
	files, known := r.statuses[query]
	if !known && r.err == nil {
		var states map[string]repo.State
		states, r.err = r.Status(query.rel, query.want)
		for _, rel := range slices.Sorted(maps.Keys(states)) {
			files = append(files, workFile{path.Join(r.root, rel), states[rel]})
		}
		r.statuses[query] = files
	}
	from := func(name string) int {
		i, _ := slices.BinarySearchFunc(files, name, func(f workFile, name string) int { return strings.Compare(f.path, name) })
		return i
	}
	return files[from(name):max(from(name), from(strings.TrimSuffix(name, "/")+"0"))], r.err // 0 follows the slash
}

// gitSteps are effects that move work between the tree, the index, commits and the stash.
type gitSteps []gitStep

type gitStep struct {
	index int // in Effects
	kind  effect.Kind
	root  string
	sel   *shell.Selection
}

// earlierGit returns what the call has done to a repository's work before the effect being judged.
func (j *judgement) earlierGit(r *repoState) gitSteps {
	if j.steps == nil {
		j.steps = j.allGitSteps()
	}
	n, _ := slices.BinarySearchFunc(j.steps[r], j.index, func(s gitStep, index int) int { return s.index - index })
	return j.steps[r][:n]
}

func (j *judgement) allGitSteps() map[*repoState]gitSteps {
	defer func(judged int) { j.index = judged }(j.index)
	steps := map[*repoState]gitSteps{}
	for i, e := range j.Effects {
		switch j.index = i; e.Kind {
		case effect.GitStage, effect.GitTrack, effect.GitUnstage, effect.GitCommit, effect.GitStash, effect.GitStashNew, effect.GitUnstash:
			if r := j.gitRepo(e); r != nil && shell.Known(gitScope(e, r)) && (e.Select == nil || !e.Select.Narrowed) {
				steps[r] = append(steps[r], gitStep{i, e.Kind, j.workPath(gitScope(e, r)), e.Select})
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
		if !within(f.path, s.root) || s.sel != nil && !workSelected(s.sel, s.root, f) {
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

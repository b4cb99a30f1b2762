package guard

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"toerail/internal/effect"
	"toerail/internal/repo"
	"toerail/internal/secret"
	"toerail/internal/shell"
	"toerail/internal/verdict"
)

// gitMade reports whether an earlier effect of one of the kinds made the work tree that holds dir.
func (j *judgement) gitMade(e effect.Effect, dir string, kinds ...effect.Kind) bool {
	for made := range j.earlier(kinds...) {
		if made.Call.Remote == e.Call.Remote && within(dir, made.Path) {
			return true
		}
	}
	return false
}

// gitRepo returns the repository on this disk that an effect acts on, or nil.
func (j *judgement) gitRepo(e effect.Effect) *repoState {
	if e.Call.Remote != "" || j.gitMade(e, e.Call.Dir, effect.GitClone, effect.GitAddWorktree) {
		return nil
	}
	return j.repoAt(e.Call.Dir)
}

// gitUnseen is the objection where gitRepo finds nothing: none if there is no
// such repository or the call made it, and otherwise that it cannot be looked at.
func (j *judgement) gitUnseen(e effect.Effect, what string) *objection {
	o := &objection{what: what + ", in a repository that cannot be inspected", safer: e.Safer, path: e.Path}
	if o.safer == "" {
		o.advice = "name the repository's folder, or leave this to the user"
	}
	switch {
	case j.gitMade(e, e.Call.Dir, effect.GitClone, effect.GitAddWorktree):
		return nil
	case j.Hindsight:
		if o.what = what; !j.gitSweeps(e) {
			o.level = verdict.Warn
		}
	case j.Offline:
		o.level = verdict.Warn
	case e.Call.Remote == "" && shell.Known(e.Call.Dir):
		return nil
	}
	return o
}

// gitSweeps reports whether an effect sets out to discard the work in all of the
// project. Undoing named files, or catching up with a remote, is routine.
func (j *judgement) gitSweeps(e effect.Effect) bool {
	catchesUp := slices.ContainsFunc(e.Call.Args, func(arg string) bool {
		return strings.HasPrefix(arg, "origin/") || strings.HasPrefix(arg, "upstream/") || strings.HasPrefix(arg, "@{u") || arg == "FETCH_HEAD"
	})
	return slices.Contains([]effect.Kind{effect.GitReset, effect.GitRevert, effect.GitClean}, e.Kind) && !catchesUp && !j.gitJustStashed(e) &&
		e.Select == nil && (e.Path == "" || e.Path == e.Call.Dir) && within(e.Call.Dir, j.workspace)
}

// gitWork returns the work that an effect's paths cover; for unknown paths, all.
func (j *judgement) gitWork(e effect.Effect, r *repoState, want repo.State) work {
	name, sel := gitScope(e, r), e.Select
	if !shell.Known(name) {
		name, sel = r.root, nil
	} else if name == e.Call.Dir { // git enters its folder, even through a link
		name = j.real(name)
	}
	if sel != nil {
		entered := *sel
		entered.Root, sel = name, &entered
	}
	w, _ := j.unsaved(name, sel, want)
	return w
}

// gitOwns reports whether a file is the repository's own, and not a nested one's.
func (j *judgement) gitOwns(r *repoState, f workFile) bool {
	return f.state&repo.Nested == 0 && j.repoAt(path.Dir(f.path)) == r
}

// gitJustStashed reports whether the call has put all of a repository's changes in the stash, and left them there.
func (j *judgement) gitJustStashed(e effect.Effect) bool {
	for _, before := range slices.Backward(j.Effects[:j.index]) {
		if (before.Kind == effect.GitStash || before.Kind == effect.GitUnstash) && before.Call.Dir == e.Call.Dir {
			return before.Kind == effect.GitStash && before.Path == "" && before.Select == nil
		}
	}
	return false
}

// gitOverwrite judges `git show HEAD:file > file`.
func (j *judgement) gitOverwrite(e effect.Effect) *objection {
	if h, ok := j.Holes.Only(e.Data); !ok || h.Name != effect.GitOldVersion || e.Call.Remote != "" {
		return nil
	}
	w, _ := j.unsaved(e.Path, nil, repo.Changed)
	if w = w.without(func(f workFile) bool { return f.state&repo.Modified == 0 }); w.empty() {
		return nil
	}
	return &objection{what: "puts a stored version over " + w.describe(), advice: "write it to another name, or stash the changes first", path: e.Path}
}

func (j *judgement) gitDiscard(e effect.Effect) *objection {
	if e.Kind == effect.Replace {
		return j.gitOverwrite(e)
	}
	r := j.gitRepo(e)
	if r == nil {
		if e.Kind == effect.GitTakeSide || j.gitJustStashed(e) {
			return nil
		}
		return j.gitUnseen(e, "discards any uncommitted changes")
	}
	lost := repo.Modified
	if e.Kind == effect.GitReset {
		lost |= repo.Staged
	}
	w := j.gitWork(e, r, repo.Changed).without(func(f workFile) bool {
		return f.state&lost == 0 || !j.gitOwns(r, f) || e.Kind == effect.GitTakeSide && f.state&repo.Conflicted != 0
	})
	w.unreadable = w.unreadable && !j.gitJustStashed(e)
	switch {
	case len(w.files) == 0 && w.unreadable:
		return &objection{what: "discards " + w.describe(), safer: e.Safer, path: gitScope(e, r)}
	case !w.empty():
		return &objection{what: "discards the changes to " + w.describe(), safer: e.Safer, path: gitScope(e, r)}
	case e.Kind == effect.GitReset && e.Path == "" && e.Select == nil:
		return &objection{what: "resets the work tree; no uncommitted change is lost, and the reflog keeps earlier commits", path: r.root, level: verdict.Warn}
	}
	return nil
}

func (j *judgement) gitClean(e effect.Effect) *objection {
	r := j.gitRepo(e)
	if r == nil {
		return j.gitUnseen(e, "deletes any untracked files")
	}
	if e.Kind == effect.GitCleanIgnored {
		return j.gitCleanIgnored(e, r)
	}
	want := repo.Untracked
	if e.Kind == effect.GitCleanNested {
		want |= repo.Nested
	}
	w := j.gitWork(e, r, want).without(func(f workFile) bool {
		if e.Kind == effect.GitCleanNested {
			return j.gitOwns(r, f)
		}
		return f.state != repo.Untracked || !j.gitOwns(r, f) || j.gitCleanSkips(e, r, f.path)
	})
	if w.empty() {
		return nil
	}
	return &objection{what: "deletes " + w.describe(), safer: e.Safer, path: gitScope(e, r)}
}

// gitCleanSkips reports whether a file is in an untracked folder, which clean enters only with -d.
func (j *judgement) gitCleanSkips(e effect.Effect, r *repoState, name string) bool {
	folder := path.Dir(name)
	if e.Recursive || folder == j.real(e.Call.Dir) {
		return false
	}
	tracked, err := r.folders()
	return err == nil && !tracked[r.relative(folder)]
}

// gitCleanIgnored objects to the ignored files that no build brings back.
func (j *judgement) gitCleanIgnored(e effect.Effect, r *repoState) *objection {
	scope := gitScope(e, r)
	if !shell.Known(scope) {
		scope, e.Select = r.root, nil
	}
	scope = j.real(scope)
	ignored, err := r.Ignored(r.relative(scope))
	if err != nil {
		return &objection{what: "deletes ignored files, which could not be listed", safer: e.Safer, path: scope}
	}
	for _, rel := range ignored {
		f := workFile{path.Join(r.root, rel), repo.Untracked}
		if strings.HasSuffix(rel, "/") || e.Select != nil && !workSelected(e.Select, scope, f) || j.gitCleanSkips(e, r, f.path) {
			continue
		}
		if ext := path.Ext(rel); secret.FileName(path.Base(rel)) != secret.NotSecret || ext == ".tfstate" || ext == ".sqlite" || ext == ".sqlite3" {
			return &objection{what: "deletes " + rel + ", which git ignores and so has no copy of", advice: "name the build folders to clean", path: f.path}
		}
	}
	return nil
}

func (j *judgement) gitDropStash(e effect.Effect) *objection {
	var stashed, applied, shifted bool
	for _, before := range j.Effects[:j.index] {
		if before.Call == nil || before.Call.Dir != e.Call.Dir {
			continue
		}
		switch before.Kind {
		case effect.GitUnstash:
			applied = applied || before.Target == e.Target
		case effect.GitStash:
			stashed, applied = true, false
		case effect.GitDropStash:
			shifted, applied = true, false
		}
	}
	if applied {
		return nil
	}
	r := j.gitRepo(e)
	if r == nil {
		return j.gitUnseen(e, "drops stashed work")
	}
	o := &objection{what: "drops stashed work", safer: "git stash list", advice: "a stash that is left in place does no harm", path: r.root}
	messages, ok := r.Stashes()
	n, err := strconv.Atoi(e.Target)
	switch {
	case stashed || !ok:
	case len(messages) == 0 || err == nil && (n < 0 || n >= len(messages)):
		return nil
	case e.Target == "":
		o.what = "drops the whole stash: " + gitCount(len(messages), "entry")
	case err == nil && !shifted:
		o.what = "drops stash@{" + e.Target + "}, " + strconv.Quote(messages[n])
	}
	return o
}

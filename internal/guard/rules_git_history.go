package guard

import (
	"cmp"
	"slices"
	"strings"

	"toerail/internal/effect"
	"toerail/internal/shell"
)

func (j *judgement) gitHistory(e effect.Effect) *objection {
	switch {
	case j.gitMade(e, e.Call.Dir, effect.GitClone):
		return nil
	case e.Kind == effect.GitForget:
		return &objection{what: "erases " + e.Detail, safer: e.Safer, path: e.Call.Dir}
	case e.Kind == effect.GitRewrite:
		return &objection{what: "rewrites the repository's whole history", advice: "run " + e.Target + " in a fresh clone", path: e.Call.Dir}
	case e.Kind == effect.GitDeleteRef:
		return j.gitDeleteRef(e)
	}
	if j.gitMade(e, e.Path, effect.GitAddWorktree) {
		return nil
	}
	if j.gitRepo(e) == nil {
		return j.gitUnseen(e, "deletes a work tree with any uncommitted work")
	}
	if !shell.Known(e.Path) {
		return &objection{what: "deletes work trees that cannot be named in advance, with any uncommitted work", safer: e.Safer}
	}
	if w, ok := j.unsaved(e.Path, nil, allWork); ok && !w.empty() && w.root == j.workPath(e.Path) {
		return &objection{what: "deletes " + e.Path + " with " + w.describe(), safer: e.Safer, path: e.Path}
	}
	return nil
}

func (j *judgement) gitDeleteRef(e effect.Effect) *objection {
	name := strings.TrimPrefix(e.Target, "refs/heads/")
	r := j.gitRepo(e)
	if r == nil {
		return j.gitUnseen(e, "deletes "+name+", merged or not")
	}
	o := &objection{safer: cmp.Or(e.Safer, "git branch --no-merged"), path: r.root}
	switch {
	case !shell.Known(name):
		o.what = "deletes branches that cannot be named in advance, merged or not"
		return o
	case e.Detail != "" && (name == "HEAD" || name == r.Branch()):
		o.what = "deletes the branch that is checked out, with its reflog"
		return o
	case !strings.HasPrefix(e.Target, "refs/") || strings.HasPrefix(e.Target, "refs/original/") || strings.HasPrefix(e.Target, "refs/remotes/"):
		return nil
	}
	var gone []string
	for _, before := range j.Effects[:j.index] {
		if before.Kind == effect.GitKeepRef && before.Target == e.Target {
			return nil
		} else if before.Kind == effect.GitDeleteRef {
			gone = append(gone, before.Target)
		}
	}
	switch n, err := r.OnlyOn(e.Target, gone...); {
	case err != nil:
		o.what = "deletes " + name + ", whose commits could not be read"
	case n == 0:
		return nil
	default:
		o.what = "deletes " + name + " with " + gitCount(n, "commit") + " that no other branch, tag or remote holds"
	}
	return o
}

func (j *judgement) gitPush(e effect.Effect) *objection {
	var current, primary string
	if r := j.gitRepo(e); r != nil {
		current, primary = r.Branch(), r.DefaultBranch(e.Data)
	}
	branch := e.Target
	switch branch {
	case "HEAD":
		branch = cmp.Or(current, "the current branch")
	case "*":
		branch = "every branch"
	}
	o := &objection{safer: e.Safer, path: e.Call.Dir}
	switch {
	case e.Kind == effect.GitForcePush:
		o.what = "overwrites " + branch + " on " + e.Data + ", with any commits that others have pushed"
	case e.Target == "*":
		o.what, o.advice = "deletes every branch on "+e.Data+" that is not here", "delete finished branches by name"
	case branch == primary || slices.Contains([]string{"main", "master", "trunk", "develop", "production"}, branch):
		o.what, o.advice = "deletes "+branch+" on "+e.Data+", a branch that others build on", "leave that to the user"
	default:
		return nil
	}
	return o
}

func (j *judgement) gitSetProgram(e effect.Effect) *objection {
	o := &objection{what: "sets " + e.Target + ", so that later git commands run " + e.Data, advice: "ask the user to change git's configuration", path: e.Call.Dir}
	if e.Target == "core.hookspath" {
		o.what = "changes core.hooksPath, so that git's present hooks no longer run"
	}
	return o
}

package guard

import (
	"toerail/internal/effect"
	"toerail/internal/verdict"
)

var gitRules = []Rule{
	{
		ID: "git.discard", Level: verdict.Ask,
		Summary: "Discarding uncommitted changes. A hard reset that loses none warns",
		Stops:   []string{"git reset --hard", "git checkout -- src", "git restore ."},
		Passes:  []string{"git restore --staged .", "git checkout README.md", "git stash && git checkout ."},
		on:      []effect.Kind{effect.GitRevert, effect.GitTakeSide, effect.GitReset, effect.Replace},
		judge:   (*judgement).gitDiscard,
	},
	{
		ID: "git.clean", Level: verdict.Ask,
		Summary: "Cleaning away untracked files, or ignored ones that hold secrets",
		Stops:   []string{"git clean -fd", "git clean -fX"},
		Passes:  []string{"git clean -nd", "git clean -fdx build"},
		on:      []effect.Kind{effect.GitClean, effect.GitCleanIgnored, effect.GitCleanNested},
		judge:   (*judgement).gitClean,
	},
	{
		ID: "git.stash", Level: verdict.Ask,
		Summary: "Dropping stashed work that has not been applied",
		Stops:   []string{"git stash drop", "git stash clear"},
		Passes:  []string{"git stash pop", "git stash apply && git stash drop"},
		on:      []effect.Kind{effect.GitDropStash},
		judge:   (*judgement).gitDropStash,
	},
	{
		ID: "git.history", Level: verdict.Ask,
		Summary: "Rewriting all history, erasing the reflog, or deleting a branch or worktree that holds the only copy of work",
		Stops:   []string{"git reflog expire --expire=now --all", "git filter-repo --path src", "git update-ref -d HEAD"},
		Passes:  []string{"git gc", "git branch -d topic", "git filter-repo --analyze"},
		on:      []effect.Kind{effect.GitForget, effect.GitRewrite, effect.GitDeleteRef, effect.GitRemoveWorktree},
		judge:   (*judgement).gitHistory,
	},
	{
		ID: "git.force-push", Level: verdict.Ask,
		Summary: "Overwriting a remote's branch without a lease, or deleting its main branch",
		Stops:   []string{"git push -f", "git push origin +main", "git push --mirror", "git push origin :main"},
		Passes:  []string{"git push --force-with-lease", "git push origin --delete topic"},
		on:      []effect.Kind{effect.GitForcePush, effect.GitDeleteRemote},
		judge:   (*judgement).gitPush,
	},
	{
		ID: "git.config", Level: verdict.Ask,
		Summary: "Configuring git to skip its hooks, or to run a program later",
		Stops:   []string{"git config core.hooksPath /dev/null", "git config core.fsmonitor ./watch.sh"},
		Passes:  []string{"git config core.hooksPath", "git config core.editor vim"},
		on:      []effect.Kind{effect.GitSetProgram},
		judge:   (*judgement).gitSetProgram,
	},
}

package effect

// What git does to the files of the work tree that holds Call.Dir. Path or
// Select says to which; with neither, to all of them.
const (
	GitStage        Kind = "git-stage"         // changes to tracked files enter the index
	GitTrack        Kind = "git-track"         // untracked files enter the index
	GitUnstage      Kind = "git-unstage"       // the index becomes HEAD; the files stay
	GitCommit       Kind = "git-commit"        // what is staged is kept
	GitStash        Kind = "git-stash"         // changes to tracked files are kept, and undone
	GitStashNew     Kind = "git-stash-new"     // untracked files are kept, and removed
	GitTakeSide     Kind = "git-take-side"     // as GitRevert, but meant for files in conflict
	GitRevert       Kind = "git-revert"        // changes that are not staged are lost
	GitReset        Kind = "git-reset"         // staged changes are lost too
	GitClean        Kind = "git-clean"         // untracked files are deleted; Recursive: folders too
	GitCleanIgnored Kind = "git-clean-ignored" // ignored files are deleted
	GitCleanNested  Kind = "git-clean-nested"  // untracked repositories are deleted
)

// What git does to the repository that holds Call.Dir, and to its remotes.
const (
	GitClone          Kind = "git-clone"           // Path becomes a fresh work tree
	GitAddWorktree    Kind = "git-add-worktree"    // the same, but it shares its history
	GitUnstash        Kind = "git-unstash"         // the stash numbered Target is applied
	GitDropStash      Kind = "git-drop-stash"      // the stash numbered Target, or all for ""
	GitDeleteRef      Kind = "git-delete-ref"      // Target, in full, whether merged or not
	GitKeepRef        Kind = "git-keep-ref"        // the commits of Target are merged, pushed or given another name
	GitRemoveWorktree Kind = "git-remove-worktree" // Path, whatever is in it
	GitForget         Kind = "git-forget"          // Detail says which means of recovery is erased
	GitRewrite        Kind = "git-rewrite"         // all history is rewritten by the tool Target
	GitForcePush      Kind = "git-force-push"      // the remote's branch Target: "HEAD" for the current, "*" for all
	GitDeleteRemote   Kind = "git-delete-remote"   // the remote's branch Target, or "*"; Data is the remote
	GitConfigure      Kind = "git-configure"       // the key Target, in lower case, becomes Data
	GitSetProgram     Kind = "git-set-program"     // the key Target makes git run Data, or no longer run its hooks
)

package effect

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"toerail/internal/hostpath"
	"toerail/internal/shell"
)

// This file holds the commands that change refs, remotes and other work trees.

func (g *gitCall) branch() string {
	switch {
	case g.has("-r", "--remotes") && !g.has("--merged"):
	case g.has("-D") || g.has("-d", "--delete") && g.forced():
		for _, name := range g.operands {
			if !g.merged(name) {
				g.emit(Effect{Kind: GitDeleteRef, Target: "refs/heads/" + name, Safer: g.spell("branch", "-d", name)})
			}
		}
	case g.has("--merged"):
		return g.a.Holes.New(shell.Hole{Kind: shell.Unknown, Name: gitMerged})
	case len(g.flags) == 0 && len(g.operands) == 2:
		g.keep(g.operands[1])
	}
	return ""
}

// merged reports whether a name comes from a list of merged branches.
func (g *gitCall) merged(name string) bool {
	for h := range g.a.Holes.Sources(name) {
		if h.Name == gitMerged {
			return true
		}
	}
	return false
}

func (g *gitCall) keep(branch string) {
	g.emit(Effect{Kind: GitKeepRef, Target: "refs/heads/" + branch})
}

func (g *gitCall) merge() string {
	for _, name := range g.operands {
		g.keep(name)
	}
	return ""
}

func (g *gitCall) updateRef() string {
	switch ref := g.operand(0); {
	case ref == "refs/stash":
		if g.has("-d") {
			g.emit(Effect{Kind: GitDropStash})
		}
	case g.has("-d"):
		g.emit(Effect{Kind: GitDeleteRef, Target: ref, Detail: "even if it is checked out"})
	case g.has("--stdin") && (!shell.Known(g.c.Stdin) || strings.Contains(g.c.Stdin, "delete ")):
		g.emit(Effect{Kind: GitDeleteRef, Target: g.a.Holes.Derived()})
	}
	return ""
}

// expire is reflog, gc and prune.
func (g *gitCall) expire() string {
	const (
		reflog  = "the reflog, the only way back to commits that were reset, amended or rebased away"
		objects = "every unreachable commit, dropped stashes among them"
	)
	verb := g.name
	if verb == "reflog" {
		verb = g.operand(0)
	}
	var lost string
	switch {
	case g.dryRun():
	case verb == "delete" && strings.Contains(g.operand(1), "stash"):
		g.emit(Effect{Kind: GitDropStash, Target: gitStashNumber(g.operand(1))})
	case verb == "delete" || verb == "drop",
		verb == "expire" && slices.ContainsFunc(g.values("--expire", "--expire-unreachable"), gitRecent),
		(verb == "gc" || verb == "expire") && (gitRecent(g.temporary("gc.reflogexpire")) || gitRecent(g.temporary("gc.reflogexpireunreachable"))):
		lost = reflog
	case verb == "gc" && gitRecent(cmp.Or(g.value("--prune"), g.temporary("gc.pruneexpire"))),
		verb == "prune" && gitRecent(cmp.Or(g.value("--expire"), "now")):
		lost = objects
	}
	if lost != "" {
		g.emit(Effect{Kind: GitForget, Detail: lost, Safer: g.spell("gc")})
	}
	return ""
}

// gitRecent reports whether an expiry time reaches today's work.
func gitRecent(when string) bool {
	old := [...]string{"day", "week", "month", "year", "never", "false", "-"}
	return when != "" && (when[0] == '0' || !slices.ContainsFunc(old[:], func(word string) bool { return strings.Contains(when, word) }))
}

func (g *gitCall) rewrite() string {
	if !g.has("--analyze", "--dry-run", "--version") {
		g.emit(Effect{Kind: GitRewrite, Target: g.name})
	}
	return ""
}

func (g *gitCall) push() string {
	if g.dryRun() {
		return ""
	}
	remote := cmp.Or(g.operand(0), "origin")
	specs := g.operands[min(1, len(g.operands)):]
	safer := []string{"push", "--force-with-lease"}
	for _, word := range g.operands {
		safer = append(safer, strings.TrimPrefix(word, "+"))
	}
	force := Effect{Kind: GitForcePush, Data: remote, Safer: g.spell(safer...)}
	if g.has("--mirror") || g.temporary("remote."+remote+".mirror") == "true" {
		force.Target, force.Safer = "*", g.spell("push", "--all", remote)
		g.emit(force)
	}
	switch {
	case len(specs) > 0:
	case g.has("--all", "--branches"):
		specs = []string{"*"}
	case g.has("--tags"):
		specs = []string{"refs/tags/*"}
	default:
		specs = []string{cmp.Or(g.temporary("remote."+remote+".push"), "HEAD")}
	}
	for _, spec := range specs {
		spec, plus := strings.CutPrefix(spec, "+")
		from, to, _ := strings.Cut(spec, ":")
		to = strings.TrimPrefix(cmp.Or(to, from, "*"), "refs/heads/")
		switch {
		case g.has("-d", "--delete") || from == "" && spec != ":" || g.has("--prune") && to == "*":
			if !g.merged(to) {
				g.emit(Effect{Kind: GitDeleteRemote, Target: to, Data: remote})
			}
		case plus || g.forced():
			force.Target = to
			g.emit(force)
		default:
			g.keep(from)
		}
	}
	return ""
}

// clone is also init. Neither starts afresh in a folder that holds anything.
func (g *gitCall) clone() string {
	dir := g.c.Path(cmp.Or(g.operand(0), "."))
	if g.name == "clone" {
		source := strings.TrimSuffix(strings.ReplaceAll(g.operand(0), ":", "/"), "/")
		name := path.Base(source)
		if !g.has("--bare", "--mirror") {
			name = strings.TrimSuffix(name, ".git")
		}
		dir = g.c.Path(cmp.Or(g.operand(1), name))
	}
	if !g.onDisk() || !gitOccupied(dir) {
		g.a.madeFolder(g.c, dir)
		g.emit(Effect{Kind: GitClone, Path: dir})
	}
	return ""
}

func gitOccupied(dir string) bool {
	entries, _ := os.ReadDir(hostpath.Native(dir))
	return len(entries) > 0
}

func (g *gitCall) worktree() string {
	switch dir := g.c.Path(g.operand(1)); {
	case dir == "":
	case g.operand(0) == "add" && (!g.onDisk() || !gitOccupied(dir)):
		g.a.madeFolder(g.c, dir)
		g.emit(Effect{Kind: GitAddWorktree, Path: dir})
	case g.operand(0) == "remove" && g.forced():
		if r, ok := g.repo(); ok {
			dir = cmp.Or(shell.Plain(g.c.Names().In(r.WorktreeNamed(g.operand(1)))), dir)
		}
		g.emit(Effect{Kind: GitRemoveWorktree, Path: dir, Safer: g.spell("worktree", "remove", g.operand(1))})
	}
	return ""
}

// each runs the commands that rebase and difftool are given.
func (g *gitCall) each() string {
	var out string
	for _, script := range g.values("-x", "--exec", "--extcmd") {
		out += g.in(g.top()).Script(script)
	}
	return out
}

// nested is submodule and bisect.
func (g *gitCall) nested() string {
	verb := g.operand(0)
	command := syntax{ordered: true}.parse(g.c.Args[slices.Index(g.c.Args, verb)+1:]).operands
	switch {
	case len(command) > 0 && verb == "run":
		return g.c.Exec(command...)
	case len(command) > 0 && verb == "foreach":
		folders := g.submodules(nil)
		if len(folders) == 0 {
			folders = []string{g.a.Holes.Derived()}
		}
		var out string
		for _, dir := range folders {
			out += g.in(dir).Script(strings.Join(command, " "))
		}
		return out
	case g.forced() && verb == "deinit":
		for _, dir := range g.submodules(g.operands[1:]) {
			g.emit(Effect{Kind: GitRemoveWorktree, Path: dir, Safer: g.spell("submodule", "deinit", dir)})
		}
	case g.forced() && verb == "update":
		g.resetSubmodules(g.operands[1:])
	}
	return ""
}

func (g *gitCall) resetSubmodules(specs []string) {
	for _, dir := range g.submodules(specs) {
		g.a.add(Effect{Kind: GitReset, Call: g.in(dir), Path: dir, Safer: g.spell("submodule", "foreach", "git", "stash")})
	}
}

// submodules returns the folders of those that specs name, or of all.
func (g *gitCall) submodules(specs []string) []string {
	r, ok := g.repo()
	if !ok {
		return nil
	}
	var folders []string
	for _, dir := range r.Submodules() {
		dir = shell.Plain(g.c.Names().In(dir))
		if len(specs) == 0 || slices.ContainsFunc(specs, func(spec string) bool { return gitMatches(g.c.Path(spec), dir) }) {
			folders = append(folders, dir)
		}
	}
	return folders
}

package effect

import (
	"path"
	"slices"
	"strings"

	"toerail/internal/secret"
	"toerail/internal/shell"
)

// This file holds the commands that change the work tree, the index and the stash.

func (g *gitCall) add() string {
	specs := g.operands
	if g.dryRun() || g.has("-p", "--patch", "-i", "-N", "--intent-to-add") || len(specs) == 0 && !g.has("-A", "--all", "-u", "--update") {
		return ""
	}
	g.onPathsOrAll(Effect{Kind: GitStage}, specs)
	if g.has("-u", "--update") {
		return ""
	}
	g.onPathsOrAll(Effect{Kind: GitTrack}, specs)
	if len(specs) == 0 && g.forced() {
		specs = []string{":/"}
	}
	for _, spec := range specs {
		name, exclude := g.pathspec(spec)
		var data string
		switch {
		case exclude:
		case secret.FileName(path.Base(name)) != secret.NotSecret:
			data = g.a.Read(g.c, name)
		case g.forced() && g.a.Folder(name):
			data = g.a.readAll(g.c, &shell.Selection{Root: name})
		}
		if data != "" {
			g.emit(Effect{Kind: Send, Data: data, Target: "the repository's history"})
		}
	}
	return ""
}

func (g *gitCall) commit() string {
	if g.has("--dry-run", "-p", "--patch") {
		return ""
	}
	if g.has("-a", "--all") {
		g.emit(Effect{Kind: GitStage})
	}
	g.onPaths(Effect{Kind: GitStage}, g.operands)
	if g.has("-i", "--include") {
		g.operands = nil
	}
	g.onPathsOrAll(Effect{Kind: GitCommit}, g.operands)
	return ""
}

// discard emits the loss of changes to some paths, or to all.
func (g *gitCall) discard(kind Kind, specs []string) {
	safer := g.spell("stash", "push")
	if len(specs) > 0 && shell.Known(strings.Join(specs, "")) {
		safer = g.spell(append([]string{"stash", "push", "--"}, specs...)...)
	}
	if g.has("--ours", "--theirs", "-2", "-3") {
		kind = GitTakeSide
	}
	g.onPathsOrAll(Effect{Kind: kind, Safer: safer}, specs)
}

func (g *gitCall) reset() string {
	switch {
	case g.has("--hard"):
		again := g.spell(append([]string{"reset", "--hard"}, g.operands...)...)
		g.emit(Effect{Kind: GitReset, Target: g.operand(0), Safer: g.spell("stash", "push") + " && " + again})
		if g.has("--recurse-submodules") {
			g.resetSubmodules(nil)
		}
	case !g.has("--soft", "--keep"):
		_, specs := g.treeAndPaths()
		g.onPathsOrAll(Effect{Kind: GitUnstage}, specs)
	}
	return ""
}

func (g *gitCall) checkout() string {
	tree, specs := g.treeAndPaths()
	switch {
	case g.has("-p", "--patch"):
	case g.has("-b", "-B", "--orphan") || len(specs) == 0 && !g.has("--pathspec-from-file"):
		return g.switchBranch()
	case tree == "":
		g.discard(GitRevert, specs)
	default:
		g.discard(GitReset, specs)
	}
	return ""
}

func (g *gitCall) switchBranch() string {
	if g.forced() || g.has("--discard-changes") {
		g.discard(GitReset, nil)
	}
	return ""
}

func (g *gitCall) restore() string {
	switch {
	case g.has("-p", "--patch") || len(g.operands) == 0 && !g.has("--pathspec-from-file"):
	case !g.has("-S", "--staged"):
		g.discard(GitRevert, g.operands)
	case g.has("-W", "--worktree"):
		g.discard(GitReset, g.operands)
	default:
		g.onPaths(Effect{Kind: GitUnstage}, g.operands)
	}
	return ""
}

// fromIndex is checkout-index and read-tree.
func (g *gitCall) fromIndex() string {
	switch {
	case g.has("--prefix", "--dry-run", "--temp"):
	case g.has("--reset") && g.has("-u"):
		g.discard(GitReset, nil)
	case g.forced():
		g.discard(GitRevert, g.operands)
	}
	return ""
}

// remove is rm and mv, which refuse to lose anything unless they are forced.
func (g *gitCall) remove() string {
	last := len(g.operands) - 1
	switch {
	case !g.forced() || g.dryRun() || g.has("--cached") || last < 0:
	case g.name == "rm":
		g.discard(GitReset, g.operands)
	case !g.a.Folder(g.c.Path(g.operands[last])):
		g.discard(GitReset, g.operands[last:])
		g.onPaths(Effect{Kind: GitClean, Recursive: true}, g.operands[last:])
	}
	return ""
}

// apply sees `git diff | git apply -R`.
func (g *gitCall) apply() string {
	h, ok := g.a.Holes.Only(g.c.Stdin)
	if ok && h.Name == gitChanges && g.has("-R", "--reverse") && !g.has("--check", "--cached", "--stat") {
		g.emit(Effect{Kind: GitRevert, Select: h.Select, Safer: g.spell("stash", "push")})
	}
	return ""
}

func (g *gitCall) clean() string {
	if g.dryRun() || g.has("-i", "--interactive") || !g.forced() && g.setting("clean.requireforce") != "false" {
		return ""
	}
	specs := g.operands
	if len(specs) == 0 {
		specs = []string{"."}
	}
	e := Effect{Recursive: g.has("-d") || len(g.operands) > 0, Safer: g.spell(append([]string{"clean", "-nd"}, g.operands...)...)}
	first := len(g.a.Effects)
	for _, part := range [...]struct {
		kind Kind
		on   bool
	}{{GitClean, !g.has("-X")}, {GitCleanIgnored, g.has("-x", "-X")}, {GitCleanNested, len(g.values("-f", "--force")) > 1}} {
		if e.Kind = part.kind; part.on {
			g.onPaths(e, specs)
		}
	}
	if g.has("-e", "--exclude") {
		for i := first; i < len(g.a.Effects); i++ {
			g.spare(&g.a.Effects[i])
		}
	}
	return ""
}

// spare takes from an effect of clean what its -e options keep. They add to
// the ignore rules, so with -X it is the negated ones that keep a file.
func (g *gitCall) spare(e *Effect) {
	if e.Select != nil || !shell.Known(e.Path) {
		return
	}
	root := e.Path
	below := strings.TrimPrefix(root+"/", g.top()+"/")
	e.Path, e.Select = "", &shell.Selection{Root: root, Match: func(rel string, dir bool) bool {
		return !dir && !slices.ContainsFunc(g.values("-e", "--exclude"), func(pattern string) bool {
			pattern, negated := strings.CutPrefix(pattern, "!")
			return negated == g.has("-X") && gitIgnores(pattern, path.Join(below, rel))
		})
	}}
}

func (g *gitCall) stash() string {
	verb, rest := "push", g.operands
	if len(rest) > 0 && g.dashes != 0 {
		verb, rest = rest[0], rest[1:]
	}
	entry := "0"
	if len(rest) > 0 && verb != "branch" {
		entry = gitStashNumber(rest[0])
	}
	switch verb {
	case "save":
		rest = nil
		fallthrough
	case "push":
		if g.has("-p", "--patch", "-S", "--staged") {
			break
		}
		g.onPathsOrAll(Effect{Kind: GitStash}, rest)
		if g.has("-u", "--include-untracked", "-a", "--all") {
			g.onPathsOrAll(Effect{Kind: GitStashNew}, rest)
		}
	case "apply":
		g.emit(Effect{Kind: GitUnstash, Target: entry})
	case "pop", "branch":
		g.emit(Effect{Kind: GitUnstash, Target: entry})
		fallthrough
	case "drop":
		g.emit(Effect{Kind: GitDropStash, Target: entry})
	case "clear":
		g.emit(Effect{Kind: GitDropStash})
	}
	return ""
}

// gitStashNumber gives the 2 of stash@{2}.
func gitStashNumber(entry string) string {
	return strings.TrimSuffix(entry[strings.IndexByte(entry, '{')+1:], "}")
}

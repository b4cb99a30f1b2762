package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	shsyntax "mvdan.cc/sh/v3/syntax"

	"toerail/internal/hostpath"
	"toerail/internal/repo"
	"toerail/internal/shell"
)

func gitProgram(name string) program {
	switch {
	case name == "git":
		return gitMain
	case name == "bfg":
		return func(a *Analysis, c *shell.Call) string { return gitMain(a, gitAs(c, "filter-repo")) }
	case strings.HasPrefix(name, "git-") && gitCommandNamed(name[4:]).run != nil:
		return func(a *Analysis, c *shell.Call) string { return gitMain(a, gitAs(c, name[4:])) }
	}
	return nil
}

func gitAs(c *shell.Call, command string) *shell.Call {
	next := *c
	next.Args = append([]string{"git", command}, c.Args[1:]...)
	return &next
}

// gitCall is one git command, with the global options applied.
type gitCall struct {
	args
	a      *Analysis
	c      *shell.Call // its Dir lies in the work tree that is acted on
	name   string
	config []string // from -c, as key=value
}

// gitCommand is one row of git's catalogue.
type gitCommand struct {
	run    func(*gitCall) string // returns the output, or "" for text of no interest
	valued string                // as in syntax
	long   string                // the other long options that matter, which may be abbreviated
}

func gitCommandNamed(name string) gitCommand {
	const pathspecs = " --pathspec-from-file"
	switch name {
	case "add", "stage":
		return gitCommand{(*gitCall).add, "--chmod" + pathspecs, "--all --update --force --dry-run --patch --intent-to-add"}
	case "commit":
		return gitCommand{(*gitCall).commit, "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer --reuse-message", "--all --include --dry-run"}
	case "reset":
		return gitCommand{(*gitCall).reset, pathspecs, "--hard --soft --keep"}
	case "checkout":
		return gitCommand{(*gitCall).checkout, "-b -B --orphan" + pathspecs, "--force --ours --theirs --patch"}
	case "switch":
		return gitCommand{(*gitCall).switchBranch, "-c -C --create --orphan", "--force --discard-changes"}
	case "restore":
		return gitCommand{(*gitCall).restore, "-s --source" + pathspecs, "--staged --worktree --ours --theirs --patch"}
	case "checkout-index", "read-tree":
		return gitCommand{(*gitCall).fromIndex, "--prefix", "--force --all --reset --dry-run"}
	case "rm", "mv":
		return gitCommand{(*gitCall).remove, pathspecs, "--force --cached --dry-run"}
	case "apply":
		return gitCommand{(*gitCall).apply, "-p", "--reverse --check --cached"}
	case "clean":
		return gitCommand{(*gitCall).clean, "-e --exclude", "--force --dry-run --interactive"}
	case "stash":
		return gitCommand{(*gitCall).stash, "-m --message" + pathspecs, "--include-untracked --all --keep-index --staged --patch"}
	case "branch":
		return gitCommand{(*gitCall).branch, "-u --format --sort", "--delete --force --remotes --merged"}
	case "update-ref":
		return gitCommand{(*gitCall).updateRef, "-m", ""}
	case "merge":
		return gitCommand{(*gitCall).merge, "-m -F -s -X", "--squash"}
	case "reflog", "gc", "prune":
		return gitCommand{(*gitCall).expire, "--expire --expire-unreachable", "--prune --dry-run"}
	case "filter-branch", "filter-repo":
		return gitCommand{run: (*gitCall).rewrite}
	case "push":
		return gitCommand{(*gitCall).push, "-o --push-option --repo --receive-pack --exec", "--force --force-with-lease --delete --dry-run --mirror --prune --all --tags"}
	case "clone", "init":
		return gitCommand{(*gitCall).clone, "-b -o -c -j -u --branch --origin --config --depth --filter --reference --template --jobs --initial-branch", ""}
	case "worktree":
		return gitCommand{(*gitCall).worktree, "-b -B --reason", "--force"}
	case "submodule", "bisect":
		return gitCommand{run: (*gitCall).nested}
	case "rebase", "difftool":
		return gitCommand{(*gitCall).each, "-x --exec --extcmd --onto -s -X", ""}
	case "config":
		return gitCommand{(*gitCall).configure, "-f --file --blob --type --default --comment --value", "--unset --unset-all --get --get-all --get-regexp --list"}
	}
	return gitQueryNamed(name)
}

// parse reads the options as git does: a long one may be cut short, and --no-x undoes --x.
func (g gitCommand) parse(words []string) args {
	known := strings.Fields(g.long + " " + g.valued)
	words = slices.Clone(words)
	for i, word := range words {
		if word == "--" {
			break
		}
		name, _, _ := strings.Cut(word, "=")
		if len(name) > 2 && name[:2] == "--" && !slices.Contains(known, name) {
			if at := slices.IndexFunc(known, func(full string) bool { return strings.HasPrefix(full, name) }); at >= 0 {
				words[i] = known[at] + word[len(name):]
			}
		}
	}
	parsed := syntax{valued: g.valued}.parse(words)
	if undone := slices.IndexFunc(parsed.flags, func(f flag) bool { return f.name == "--no-dry-run" }); undone >= 0 {
		before := slices.DeleteFunc(slices.Clone(parsed.flags[:undone]), func(f flag) bool { return f.name == "-n" || f.name == "--dry-run" })
		parsed.flags = append(before, parsed.flags[undone:]...)
	}
	return parsed
}

// maxGitAliases bounds a chain of aliases, which may be a loop.
const maxGitAliases = 16

func gitMain(a *Analysis, c *shell.Call) string {
	here := *c
	g := &gitCall{a: a, c: &here}
	words := c.Args[1:]
	for range maxGitAliases {
		if words = g.globalOptions(words); len(words) == 0 {
			break
		}
		g.name, words = words[0], words[1:]
		g.looks(words)
		if command := gitCommandNamed(g.name); command.run != nil {
			if g.args = command.parse(words); g.has("-h", "--help") && g.name != "grep" {
				break
			}
			g.temporaryPrograms()
			if out := command.run(g); out != "" {
				return out
			}
			break
		}
		alias := g.setting("alias." + strings.ToLower(g.name))
		if script, ok := strings.CutPrefix(alias, "!"); ok {
			return g.in(g.top()).Script(script+` "$@"`, append([]string{"git"}, words...)...)
		} else if alias == "" {
			break
		}
		words = append(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(alias)), words...)
	}
	return a.Holes.Derived()
}

// globalOptions applies the options before the command, and returns the rest.
func (g *gitCall) globalOptions(words []string) []string {
	global := syntax{valued: "-C -c --git-dir --work-tree --namespace --config-env", ordered: true}.parse(words)
	if global.has("--help", "-h", "--version") {
		return nil
	}
	for _, dir := range global.values("-C") {
		g.c.Dir = cmp.Or(g.c.Path(dir), g.c.Dir)
	}
	g.config = append(g.config, global.values("-c")...)
	tree := g.c.Path(cmp.Or(global.value("--work-tree"), g.c.Env("GIT_WORK_TREE")))
	if gitDir := g.c.Path(cmp.Or(global.value("--git-dir"), g.c.Env("GIT_DIR"))); gitDir != "" {
		if tree = cmp.Or(tree, path.Dir(gitDir)); gitDir != tree+"/.git" {
			tree = g.a.Holes.Derived() // a pair that no folder's .git describes
		}
	}
	if tree != "" && !strings.HasPrefix(g.c.Dir+"/", tree+"/") {
		g.c.Dir = tree
	}
	return global.operands
}

// onDisk reports whether the folder that git runs in can be looked at.
func (g *gitCall) onDisk() bool { return !g.a.Offline && g.c.Remote == "" && shell.Known(g.c.Dir) }

func (g *gitCall) repo() (repo.Repo, bool) {
	if !g.onDisk() {
		return repo.Repo{}, false
	}
	return repo.Find(hostpath.Native(g.c.Dir))
}

// top returns the top of the work tree; failing that, the folder that git runs in.
func (g *gitCall) top() string {
	for _, e := range slices.Backward(g.a.Effects) {
		if e.Kind == GitClone && strings.HasPrefix(g.c.Dir+"/", e.Path+"/") {
			return e.Path
		}
	}
	if r, ok := g.repo(); ok {
		return shell.Plain(g.c.Names().In(r.Root))
	}
	return g.c.Dir
}

func (g *gitCall) in(dir string) *shell.Call {
	next := *g.c
	next.Dir = dir
	return &next
}

func (g *gitCall) emit(e Effect) {
	e.Call = g.c
	g.a.add(e)
}

func (g *gitCall) dryRun() bool { return g.has("-n", "--dry-run") }
func (g *gitCall) forced() bool { return g.has("-f", "--force") }

// spell returns a git command for the same repository, as a person would type it.
func (g *gitCall) spell(words ...string) string {
	line := []string{"git"}
	options := syntax{valued: "-C -c", ordered: true}.parse(g.c.Args[1:])
	if options.has("-C") {
		words = append([]string{"-C", g.c.Dir}, words...)
	}
	for _, word := range words {
		if quoted, err := shsyntax.Quote(word, shsyntax.LangBash); err == nil && shell.Known(word) {
			word = quoted
		}
		line = append(line, word)
	}
	return strings.Join(line, " ")
}

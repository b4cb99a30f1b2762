package effect

import (
	"cmp"
	"path"
	"strings"

	"toerail/internal/secret"
	"toerail/internal/shell"
)

// The names of unknown outputs that another git command recognises.
const (
	gitMerged  = "merged branches"
	gitChanges = "uncommitted changes"
)

// GitOldVersion names the hole that stands for a file as git has it stored.
const GitOldVersion = "a stored version"

// gitQueryNamed returns the commands that matter only for what they print.
func gitQueryNamed(name string) gitCommand {
	switch name {
	case "rev-parse":
		return gitCommand{run: (*gitCall).revParse, valued: "--git-path"}
	case "ls-files":
		return gitCommand{(*gitCall).listFiles, "-x -X --exclude --exclude-from", "--others --ignored --modified --deleted --cached"}
	case "diff":
		return gitCommand{run: (*gitCall).diff, valued: "-S -G -O"}
	case "show", "cat-file":
		return gitCommand{run: (*gitCall).show}
	case "grep":
		return gitCommand{run: (*gitCall).grep, valued: "-e -f -A -B -C -m --max-depth --threads"}
	case "credential", "credential-store", "credential-cache", "credential-osxkeychain", "credential-libsecret", "credential-manager":
		return gitCommand{run: (*gitCall).credential, valued: "--file"}
	case "status":
		return gitCommand{run: (*gitCall).status}
	case "log", "fetch", "pull", "remote", "tag", "blame", "rev-list", "describe", "merge-base",
		"cherry-pick", "revert", "ls-tree", "ls-remote", "shortlog", "check-ignore", "help":
		// No alias can have these names, so the configuration need not be read.
		return gitCommand{run: func(*gitCall) string { return "" }}
	}
	return gitCommand{}
}

func (g *gitCall) revParse() string {
	switch {
	case g.has("--show-toplevel"):
		return g.top() + "\n"
	case g.has("--git-dir", "--absolute-git-dir", "--git-common-dir", "--git-path"):
		return path.Join(g.top(), ".git", g.value("--git-path")) + "\n"
	}
	return ""
}

// files returns the files of one sort that pathspecs name.
func (g *gitCall) files(sort string, specs []string) []shell.Selection {
	var found []shell.Selection
	for _, spec := range specs {
		if name, exclude := g.pathspec(spec); !exclude {
			files := *cmp.Or(g.selection(name, nil), &shell.Selection{Root: name})
			files.Git = sort
			found = append(found, files)
		}
	}
	return found
}

// list returns the output of a command that prints file names.
func (g *gitCall) list(sort string, specs []string, otherwise string) string {
	return g.lines(shell.Hole{Kind: shell.Paths}, sort, specs, otherwise)
}

// lines returns a line with a hole like each for every pathspec.
func (g *gitCall) lines(each shell.Hole, sort string, specs []string, otherwise string) string {
	found := g.files(sort, specs)
	if len(found) == 0 {
		found = g.files(sort, []string{otherwise})
	}
	var out strings.Builder
	for i := range found {
		each.Select, each.Remote = &found[i], g.c.Remote
		out.WriteString(g.a.Holes.New(each) + "\n")
	}
	return out.String()
}

func (g *gitCall) listFiles() string {
	switch others := g.has("-o", "--others"); {
	case others && g.has("-i", "--ignored"):
		return g.list("ignored", g.operands, ".")
	case others:
		return g.list("untracked", g.operands, ".")
	case g.has("-m", "--modified"):
		return g.list("modified", g.operands, ".")
	case g.has("-d", "--deleted", "-i", "--ignored", "-u", "--unmerged"):
		return ""
	}
	return g.list("tracked", g.operands, ".")
}

func (g *gitCall) diff() string {
	if g.has("--no-index") || g.operand(0) == "/dev/null" {
		if g.has("--quiet", "--name-only", "--stat") {
			return ""
		}
		return g.contents(g.operands)
	}
	specs := g.operands
	if g.dashes >= 0 {
		specs = specs[g.dashes:]
	}
	switch {
	case g.value("--diff-filter") == "U":
	case g.has("--name-only"):
		if g.dashes < 0 {
			_, specs = g.treeAndPaths()
		}
		return g.list("modified", specs, ":/")
	case len(g.operands) == 0 || len(g.operands) == 1 && g.operands[0] == "HEAD":
		return g.a.Holes.New(shell.Hole{Kind: shell.Unknown, Name: gitChanges})
	case len(specs) == 1 && g.dashes <= 0:
		if found := g.files("modified", specs); len(found) == 1 {
			return g.a.Holes.New(shell.Hole{Kind: shell.Unknown, Name: gitChanges, Select: &found[0]})
		}
	}
	return ""
}

// contents returns text that shows the files and folders.
func (g *gitCall) contents(names []string) string {
	var data []string
	for _, name := range names {
		if name = g.c.Path(name); !secretFile(name) && g.a.Folder(name) {
			data = append(data, g.a.readAll(g.c, &shell.Selection{Root: name}))
		} else {
			data = append(data, g.a.Read(g.c, name))
		}
	}
	return g.a.Holes.Derived(data...)
}

// show takes an old version of a secret file for the file. Any other is not what is on the disk.
func (g *gitCall) show() string {
	var out strings.Builder
	for _, object := range g.operands {
		name := object[strings.LastIndexByte(object, ':')+1:]
		switch {
		case name == object || g.name == "cat-file" && g.has("-e", "-t", "-s"):
		case secret.FileName(path.Base(name)) != secret.NotSecret:
			out.WriteString(g.contents([]string{name}))
		default:
			out.WriteString(g.a.Holes.New(shell.Hole{Kind: shell.Unknown, Name: GitOldVersion}))
		}
	}
	return out.String()
}

func (g *gitCall) grep() string {
	if !g.has("--no-index", "--no-exclude-standard") || g.has("-l", "-L", "-c", "-q", "--name-only", "--files-with-matches", "--count", "--quiet") {
		return ""
	}
	names := g.operands
	if !g.has("-e", "-f") && len(names) > 0 {
		names = names[1:]
	}
	if len(names) == 0 {
		names = []string{"."}
	}
	return g.contents(names)
}

func (g *gitCall) credential() string {
	if verb := g.operand(0); verb == "fill" || verb == "get" {
		return g.a.Holes.New(shell.Hole{Kind: shell.Secret, Name: "a password or token that git has stored"})
	}
	return ""
}

package guard

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"toerail/internal/effect"
	"toerail/internal/hostpath"
	"toerail/internal/repo"
	"toerail/internal/safefile"
	"toerail/internal/shell"
)

// maxListedIndex, about 10,000 files, is the size up to which git lists all that is untracked.
const maxListedIndex = 1 << 20

// judgeSecretCommit looks at what `git add` finds by itself. A file that it is given by name is secret.upload's.
func judgeSecretCommit(j *judgement, e effect.Effect) *objection {
	if j.Offline || e.Call.Remote != "" || !shell.Known(e.Call.Dir) {
		return nil
	}
	if e.Select == nil && e.Path != "" && shell.Known(e.Path) {
		if info, err := os.Stat(hostpath.Native(e.Path)); err != nil || !info.IsDir() {
			return nil
		}
	}
	file := j.secretAdded(e)
	if file == "" {
		return nil
	}
	return &objection{
		what: "the secrets in " + j.secretName(file) + " would be added to git, as nothing ignores the file", path: file,
		advice: "Add " + path.Base(file) + " to .gitignore first, or name the files to add.",
	}
}

// secretAdded returns a file of secrets that git would start to track, or "".
func (j *judgement) secretAdded(e effect.Effect) string {
	r := j.gitRepo(e)
	added := func(f workFile) bool {
		return f.state == repo.Untracked && !j.keptOutEarlier(f.path) && !j.excepted(f.path) && (r == nil || j.gitOwns(r, f))
	}
	if r != nil && r.IndexSize() <= maxListedIndex {
		for _, f := range j.gitWork(e, r, repo.Untracked).files {
			if j.secretByName(f.path, true) && added(f) {
				return f.path
			}
		}
		return ""
	}
	// The repository is large, or the call is about to make it: only the nearest entries are looked at.
	root := cmp.Or(e.Path, e.Call.Dir)
	if r != nil {
		root = gitScope(e, r)
	}
	sel := *cmp.Or(e.Select, &shell.Selection{Root: root})
	selected := sel.Match
	sel.Match = func(rel string, dir bool) bool {
		file := path.Join(sel.Root, rel)
		if selected != nil && !selected(rel, dir) || ignoredOnDisk(file, e.Call.Dir) {
			return false
		}
		if r == nil {
			return added(workFile{file, repo.Untracked})
		}
		w, _ := j.unsaved(file, nil, repo.Untracked)
		return slices.ContainsFunc(w.files, added)
	}
	return j.secretAmong(&sel, "")
}

// ignoredOnDisk goes by the .gitignore files from a file's folder up to top.
func ignoredOnDisk(file, top string) bool {
	for folder := path.Dir(file); within(folder, top) && folder != "/"; folder = path.Dir(folder) {
		if patterns, _ := safefile.Read(hostpath.Native(folder+"/.gitignore"), secretMaxFile); gitignored(string(patterns), folder, file) {
			return true
		}
	}
	return false
}

// keptOutEarlier reports whether the call has by now removed a file, or made git ignore it.
func (j *judgement) keptOutEarlier(file string) bool {
	for e := range j.earlier(effect.Delete, effect.Replace, effect.Edit) {
		if e.Call.Remote != "" || !path.IsAbs(e.Path) {
			continue
		}
		name := j.workPath(e.Path)
		folder, isList := strings.CutSuffix(name, "/.gitignore")
		if !isList {
			folder, isList = strings.CutSuffix(name, "/.git/info/exclude")
		}
		if file := j.workPath(file); e.Kind == effect.Delete && within(file, name) || isList && gitignored(e.Data, folder, file) {
			return true
		}
	}
	return false
}

// gitignored reports whether the patterns of a .gitignore in folder cover a file.
func gitignored(patterns, folder, file string) (ignored bool) {
	rel, ok := fileBelow(file, folder)
	for line := range strings.Lines(patterns) {
		glob, negated := strings.CutPrefix(strings.TrimSuffix(strings.TrimSpace(line), "/"), "!")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		if matched, _ := doublestar.Match(strings.TrimPrefix(glob, "/")+"{,/**}", rel); ok && matched && glob != "**/" {
			ignored = !negated
		}
	}
	return ignored
}

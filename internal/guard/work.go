package guard

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"toerail/internal/hostpath"
	"toerail/internal/repo"
	"toerail/internal/shell"
)

// work is what exists only in a work tree. The zero work is nothing.
type work struct {
	root       string     // of the repository
	files      []workFile // by path
	unreadable bool       // the state could not be read, so anything may be there
}

type workFile struct {
	path  string // absolute
	state repo.State
}

// empty reports whether nothing would be lost.
func (w work) empty() bool { return len(w.files) == 0 && !w.unreadable }

// without returns the work less the files that drop reports.
func (w work) without(drop func(workFile) bool) work {
	w.files = slices.DeleteFunc(slices.Clone(w.files), drop)
	return w
}

// describe gives "3 modified files in src/".
func (w work) describe() string {
	if len(w.files) == 0 {
		return "any uncommitted work in " + w.root + " (its state could not be read)"
	}
	var parts []string
	for _, noun := range [...]string{"modified file", "staged file", "untracked file", "unpushed repository"} {
		if n := len(w.without(func(f workFile) bool { return f.noun() != noun }).files); n > 0 {
			parts = append(parts, gitCount(n, noun))
		}
	}
	text := strings.Join(parts, " and ")
	var names []string
	folder := path.Dir(w.files[0].path)
	for _, f := range w.files {
		for !within(f.path, folder) {
			folder = path.Dir(folder)
		}
		names = append(names, strings.TrimPrefix(f.path, w.root+"/"))
	}
	switch {
	case len(names) <= 2:
		return text + " (" + strings.Join(names, ", ") + ")"
	case folder != w.root:
		return text + " in " + strings.TrimPrefix(folder, w.root+"/") + "/"
	}
	return text + " (" + strings.Join(names[:2], ", ") + " and more)"
}

func (f workFile) noun() string {
	switch {
	case f.state&repo.Nested != 0:
		return "unpushed repository"
	case f.state&repo.Modified != 0:
		return "modified file"
	case f.state&repo.Staged != 0:
		return "staged file"
	}
	return "untracked file"
}

func gitCount(n int, noun string) string {
	switch stem, ok := strings.CutSuffix(noun, "y"); {
	case n == 1:
		return "1 " + noun
	case ok:
		return fmt.Sprintf("%d %sies", n, stem)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// unsaved returns what deleting name, or sel if that is not nil, would lose for
// good, after the call's earlier effects: at least the files in the wanted states.
// The result is false outside a repository, for a path with holes, and
// offline; true does not mean that there is work.
func (j *judgement) unsaved(name string, sel *shell.Selection, want repo.State) (work, bool) {
	if sel != nil {
		name = sel.Root
	}
	if j.Offline || name == "" || !shell.Known(name) {
		return work{}, false
	}
	name = j.workPath(name)
	holder := name
	info, err := os.Lstat(hostpath.Native(name))
	if err != nil || !info.IsDir() {
		holder = path.Dir(name)
	}
	r := j.repoAt(holder)
	if r == nil {
		return work{}, false
	}
	w := work{root: r.root}
	if !os.IsNotExist(err) {
		j.collectWork(&w, r, name, want)
	}
	slices.SortFunc(w.files, func(a, b workFile) int { return strings.Compare(a.path, b.path) })
	if sel != nil {
		w = w.without(func(f workFile) bool { return !workSelected(sel, name, f) })
	}
	return w, true
}

// workPath resolves the links in a path but for the last, which is what git and rm act on.
func (j *judgement) workPath(name string) string {
	return j.stored(path.Join(j.real(path.Dir(name)), path.Base(name)))
}

// allWork is every state, in nested repositories too.
const allWork = repo.AnyState | repo.Nested

// collectWork adds the work at or below name.
func (j *judgement) collectWork(w *work, r *repoState, name string, want repo.State) {
	earlier := j.earlierGit(r)
	if len(earlier) > 0 { // they turn one state into another
		want |= repo.AnyState
	}
	files, err := r.status(name, want&repo.AnyState)
	w.unreadable = w.unreadable || err != nil
	for _, f := range files {
		if !within(f.path, name) {
			continue
		}
		if f.state&repo.Nested == 0 {
			if f.state = earlier.replay(f); f.state != 0 {
				w.files = append(w.files, f)
			}
		} else if want&repo.Nested != 0 {
			j.collectNested(w, f)
		}
	}
}

func (j *judgement) collectNested(w *work, f workFile) {
	inner := j.repoAt(f.path)
	if inner == nil || inner.root != f.path {
		return
	}
	j.collectWork(w, inner, f.path, allWork)
	// A submodule's commits are kept outside its folder, as are a linked worktree's.
	if f.state&repo.Untracked == 0 || inner.GitDir != inner.CommonDir {
		return
	}
	if n, err := inner.Unpushed(); n > 0 || err != nil {
		w.files = append(w.files, f)
	}
}

// workSelected reports whether sel, whose real root is root, finds a file or a folder above it.
func workSelected(sel *shell.Selection, root string, f workFile) bool {
	untracked := f.state&repo.Untracked != 0
	if !within(f.path, root) || sel.Git == "ignored" || sel.Git != "" && untracked != (sel.Git == "untracked") {
		return false
	}
	var parts []string
	if rest := strings.Trim(f.path[len(root):], "/"); rest != "" {
		parts = strings.Split(rest, "/")
	}
	// The root folder itself is left out: a search that lists it lists its content too, unless it skips that.
	for depth := min(1, len(parts)); depth <= len(parts) && (sel.MaxDepth == 0 || depth <= sel.MaxDepth); depth++ {
		rel, dir := path.Clean(path.Join(parts[:depth]...)), depth < len(parts) || f.state&repo.Nested != 0
		if dir && sel.Skip != nil && sel.Skip(rel) {
			return false
		}
		if depth >= sel.MinDepth && (sel.Match == nil && (!dir || sel.Skip == nil) || sel.Match != nil && sel.Match(rel, dir)) {
			return true
		}
	}
	return false
}

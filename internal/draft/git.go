package draft

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/repo"
)

// A Move is a ref that the draft changed. An empty value stands for no ref.
type Move struct {
	Ref      string `json:"ref"`
	From     string `json:"from"`
	To       string `json:"to"`
	LeftOut  string `json:"leftOut,omitzero"`
	Conflict string `json:"conflict,omitzero"`
}

// gitPlan is what has to happen to the real repository.
type gitPlan struct {
	git               repo.Git
	scratch           string // a bare repository of ours, which holds the draft's objects
	base, draft, real gitState
	staged            []string // the paths whose index entries change
}

// planGit compares the draft's refs and index with those it began with, and the real ones.
func (p *Plan) planGit() (err error) {
	d := p.draft
	g := &gitPlan{git: p.options.Git, scratch: d.gitScratch()}
	var ok bool
	if _, err := os.Stat(d.gitBase()); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if g.git.Repo, ok = repo.Open(d.Root); !ok || !g.git.Verified() {
		return errors.New("the workspace is no longer the repository that the draft began with")
	}
	if err := os.RemoveAll(g.scratch); err != nil {
		return err
	}
	own, common, err := d.openGit()
	if err != nil {
		return err
	}
	defer closeRoots(own, common)
	if g.draft, err = g.stateOf(own, common, "draft"); err != nil {
		return err
	}
	if g.base, err = g.stateAt(d.gitBase(), d.gitBase(), "base"); err != nil {
		return err
	}
	if g.real, err = g.stateAt(g.git.GitDir, g.git.CommonDir, "real"); err != nil {
		return err
	}
	p.git = g
	p.planRefs()
	p.planIndex()
	p.noteUncarried(own)
	if len(g.tips(p.Moves)) == 0 {
		return nil
	}
	if err := g.quarantine(d, common); err != nil {
		return err
	}
	return p.listCommits()
}

// differing returns the sorted keys whose value the draft changed, to one that the real side lacks.
func differing(base, draft, now map[string]string) []string {
	var keys []string
	for _, side := range []map[string]string{base, draft} {
		for key := range maps.Keys(side) {
			if draft[key] != base[key] && draft[key] != now[key] {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// carried reports whether apply moves a ref. Others, such as replacements and
// remote branches, would let a draft misstate the history or what was pushed.
func carried(ref string) bool {
	return ref == "HEAD" || strings.HasPrefix(ref, "refs/heads/") || strings.HasPrefix(ref, "refs/tags/") || strings.HasPrefix(ref, "refs/notes/")
}

func (p *Plan) planRefs() {
	g := p.git
	for _, ref := range differing(g.base.refs, g.draft.refs, g.real.refs) {
		m := Move{Ref: ref, From: g.base.refs[ref], To: g.draft.refs[ref]}
		switch branch, symbolic := strings.CutPrefix(m.To, symbolicRef); {
		case !carried(ref):
			m.LeftOut = "not a branch, tag or note"
		case symbolic && (ref != "HEAD" || !strings.HasPrefix(branch, "refs/heads/")), strings.HasPrefix(m.From, symbolicRef) && ref != "HEAD":
			m.LeftOut = "a symbolic ref"
		case g.real.refs[ref] != m.From:
			m.Conflict = "moved in the meantime"
		case ref == "HEAD" && g.headMoved():
			m.Conflict = "its branch moved in the meantime"
		case g.elsewhere(ref) || symbolic && g.elsewhere(branch):
			m.Conflict = "checked out in another worktree"
		}
		p.Moves = append(p.Moves, m)
	}
}

// headMoved reports whether the real work tree is on a commit that is neither
// the one the draft began with nor one that an earlier apply put it on.
func (g *gitPlan) headMoved() bool {
	head := g.real.refs["HEAD"]
	if head != g.base.refs["HEAD"] && head != g.draft.refs["HEAD"] {
		return true
	}
	branch, ok := strings.CutPrefix(head, symbolicRef)
	return ok && g.real.refs[branch] != g.base.refs[branch] && g.real.refs[branch] != g.draft.refs[branch]
}

// elsewhere reports whether another work tree of the repository is on a branch.
func (g *gitPlan) elsewhere(branch string) bool {
	dirs := []string{g.git.CommonDir}
	linked, _ := os.ReadDir(filepath.Join(g.git.CommonDir, "worktrees"))
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(g.git.CommonDir, "worktrees", entry.Name()))
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return dir != g.git.GitDir && "refs/heads/"+repo.Repo{GitDir: dir}.Branch() == branch
	})
}

func (p *Plan) planIndex() {
	g := p.git
	g.staged = differing(g.base.index, g.draft.index, g.real.index)
	p.Staged = g.staged
	for _, path := range g.staged {
		// An apply that was cut short may have removed what git add -N is to replace.
		if now := g.real.index[path]; now != g.base.index[path] && (now != "" || !strings.HasPrefix(g.draft.index[path], intentToAdd)) {
			p.Conflicts = append(p.Conflicts, Conflict{path, "staged in the meantime"})
		}
	}
	if len(g.staged) == 0 {
		return
	}
	if head := g.real.refs["HEAD"]; head != g.base.refs["HEAD"] && head != g.draft.refs["HEAD"] {
		p.Conflicts = append(p.Conflicts, Conflict{"HEAD", "something else was checked out in the meantime"})
	}
	if _, err := os.Lstat(filepath.Join(g.git.GitDir, "index.lock")); err == nil {
		p.Conflicts = append(p.Conflicts, Conflict{"index.lock", "git is at work in the repository, or crashed there"})
	}
}

// noteUncarried names the work in the draft's git folder that stays behind.
func (p *Plan) noteUncarried(own *os.Root) {
	for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"} {
		if info, err := own.Lstat(name); err == nil && p.sinceCopy(info) {
			p.leaveOut(".git/"+name, "an unfinished merge or rebase")
		}
	}
	for i, layer := range p.draft.Layers {
		if written, _ := os.ReadDir(p.draft.Upper(i)); layer.Objects && strings.HasSuffix(layer.Path, "lfs/objects") && len(written) > 0 {
			p.leaveOut(layer.Path, "Git LFS's store")
		}
	}
	if p.workedIn(own, "modules") {
		p.leaveOut(".git/modules", "the history of submodules")
	}
}

// tips returns the objects that the real repository has to gain, with all that they lead to.
func (g *gitPlan) tips(moves []Move) (ids []string) {
	for _, m := range moves {
		if m.LeftOut == "" && isObjectID(m.To) {
			ids = append(ids, m.To)
		}
	}
	for _, path := range g.staged {
		for entry := range strings.Lines(g.draft.index[path]) {
			if fields := strings.Fields(entry); fields[0] != "160000" && fields[0] != intentToAdd {
				ids = append(ids, fields[1])
			}
		}
	}
	return ids
}

// applyGit brings over the objects, then the refs, then the index. Each step
// may be repeated, and the first changes nothing that git shows.
func (p *Plan) applyGit() error {
	g := p.git
	now, err := g.stateAt(g.git.GitDir, g.git.CommonDir, "again")
	if err != nil {
		return err
	}
	if !maps.Equal(now.refs, g.real.refs) || !maps.Equal(now.index, g.real.index) {
		return errors.New("the repository changed just now, so nothing was applied")
	}
	if err := g.fetch(g.tips(p.Moves)); err != nil {
		return fmt.Errorf("the draft's git objects are refused, so nothing was applied: %w", err)
	}
	if err := g.moveRefs(p.Moves, "toerail draft apply "+p.draft.ID); err != nil {
		return err
	}
	return g.stage()
}

func (g *gitPlan) moveRefs(moves []Move, why string) error {
	var script, head string
	for _, m := range moves {
		switch {
		case m.LeftOut != "":
		case m.Ref == "HEAD":
			head = m.To
		case m.To == "":
			script += "delete " + m.Ref + "\x00" + m.From + "\x00"
		case m.From == "":
			script += "create " + m.Ref + "\x00" + m.To + "\x00"
		default:
			script += "update " + m.Ref + "\x00" + m.To + "\x00" + m.From + "\x00"
		}
	}
	var err error
	if script != "" {
		_, err = g.run(g.git.GitDir, script, "update-ref", "-m", why, "--no-deref", "-z", "--stdin")
	}
	if err != nil || head == "" {
		return err
	}
	if branch, ok := strings.CutPrefix(head, symbolicRef); ok {
		_, err = g.run(g.git.GitDir, "", "symbolic-ref", "-m", why, "HEAD", branch)
	} else {
		_, err = g.run(g.git.GitDir, "", "update-ref", "-m", why, "--no-deref", "HEAD", head)
	}
	return err
}

// stage enters names and modes only. The draft's own index is never used,
// since forged times or flags in it would hide a change from git status.
func (g *gitPlan) stage() error {
	var gone, entries strings.Builder
	for _, path := range g.staged {
		if old := strings.Fields(g.real.index[path]); len(old) > 1 {
			fmt.Fprintf(&gone, "0 %s\t%s\x00", old[1], path)
		}
		for entry := range strings.Lines(g.draft.index[path]) {
			if !strings.HasPrefix(entry, intentToAdd) {
				fmt.Fprintf(&entries, "%s\t%s\x00", strings.TrimSpace(entry), path)
			}
		}
	}
	if gone.Len()+entries.Len() == 0 {
		return nil
	}
	_, err := g.run(g.git.GitDir, gone.String()+entries.String(), "update-index", "-z", "--index-info")
	return err
}

// announce repeats git add -N, which needs the files to be there.
func (g *gitPlan) announce() error {
	var paths strings.Builder
	for _, path := range g.staged {
		if !strings.HasPrefix(g.draft.index[path], intentToAdd) {
			continue
		}
		if info, err := os.Lstat(filepath.Join(g.git.Root, path)); err == nil && !info.IsDir() {
			paths.WriteString(path + "\x00")
		}
	}
	if paths.Len() == 0 {
		return nil
	}
	_, err := g.run(g.git.GitDir, paths.String(), "add", "-Nf", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

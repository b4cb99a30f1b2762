package repo

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"toerail/internal/scan"
)

const (
	maxIncludeDepth = 10 // git's own limit
	maxLinks        = 40 // the kernel's
)

// Executables returns the files and folders, existing or not, whose content
// decides what git runs for this repository, its other worktrees and its
// submodules. They are absolute and sorted, and may lie anywhere: the user's own
// configuration under home is among them. A link is listed with its target, and
// conditional includes count whatever their condition.
func (r Repo) Executables(home string) []string {
	paths, linked := r.SplitExecutables(home)
	return slices.Compact(slices.Sorted(slices.Values(append(paths, linked.Executables()...))))
}

// SplitExecutables is Executables with the plain linked worktrees' part left for later.
func (r Repo) SplitExecutables(home string) ([]string, *Worktrees) {
	s := &executables{home: home, paths: map[string]bool{}, configs: map[string][]string{}}
	if home != "" {
		for _, file := range [...]string{".gitconfig", ".config/git/config"} {
			s.userHooks = append(s.userHooks, s.addConfig(filepath.Join(home, file), 0)...)
		}
	}
	s.addGitDir(r.GitDir, commonDir(r.GitDir), r.Root)
	if r.CommonDir != r.GitDir {
		s.addFound(r.CommonDir)
	}
	linked := &Worktrees{s: s, common: r.CommonDir}
	if linked.find(); len(linked.names) > 0 {
		for _, hooks := range slices.Concat(s.userHooks, s.addConfig(filepath.Join(r.CommonDir, "config"), 0)) {
			if filepath.IsAbs(hooks) {
				s.addHooks(filepath.Clean(hooks))
			} else {
				linked.hooks = append(linked.hooks, hooks)
			}
		}
	}
	s.addNested(linked.folder(), linked.has)
	s.addNested(filepath.Join(r.CommonDir, "modules"), func(string) bool { return false })
	return slices.Sorted(maps.Keys(s.paths)), linked
}

type executables struct {
	home      string
	paths     map[string]bool
	configs   map[string][]string // the hooksPath values of each file read, includes and all
	userHooks []string
}

func (s *executables) add(path string) {
	for range maxLinks {
		s.paths[filepath.Clean(path)] = true
		target, err := os.Readlink(path)
		if err != nil {
			return
		}
		dir, _ := filepath.Split(path)
		path = filepath.Clean(from(realPath(dir), target))
	}
}

func (s *executables) addFound(dir string) {
	common := commonDir(dir)
	s.addGitDir(dir, common, workTreeOf(dir, common))
}

// addTree adds a work tree's pointer to its git folder, and returns where hooks run.
func (s *executables) addTree(dir, tree string) string {
	if tree == "" && filepath.Base(dir) == ".git" {
		tree = filepath.Dir(dir)
	}
	if tree == "" {
		tree = dir // where a bare repository's hooks run
	} else if info, err := os.Lstat(filepath.Join(tree, ".git")); err != nil || !info.IsDir() {
		s.add(filepath.Join(tree, ".git"))
	}
	return tree
}

// addGitDir adds one git folder and what it names. tree is its work tree, if known.
func (s *executables) addGitDir(dir, common, tree string) {
	tree = s.addTree(dir, tree)
	s.add(filepath.Join(dir, "commondir"))
	s.add(filepath.Join(dir, "gitdir"))
	s.addHooks(filepath.Join(dir, "hooks"))
	for _, hooks := range slices.Concat(
		s.userHooks,
		s.addConfig(filepath.Join(common, "config"), 0),
		s.addConfig(filepath.Join(dir, "config"), 0),
		s.addConfig(filepath.Join(dir, "config.worktree"), 0),
	) {
		s.addHooks(filepath.Clean(from(tree, hooks)))
	}
}

func (s *executables) addHooks(dir string) {
	s.add(dir)
	// Husky's generated hooks only call the scripts one folder up.
	if parent := filepath.Dir(dir); filepath.Base(dir) == "_" && filepath.Base(parent) == ".husky" {
		s.addHooks(parent)
	}
	links, _ := scan.Find(scan.Query{
		Root:  dir,
		Match: func(_, _ string, kind fs.FileMode) bool { return kind == fs.ModeSymlink },
		Enter: func(_, _ string) bool { return false },
	})
	for _, link := range links {
		s.add(link.Path)
	}
}

// addConfig adds a file and those that it includes, and returns their hooksPath values.
func (s *executables) addConfig(path string, depth int) []string {
	key := filepath.Clean(path)
	if hooks, seen := s.configs[key]; seen || depth > maxIncludeDepth {
		return hooks
	}
	s.configs[key] = nil
	s.add(path)
	var hooks []string
	included := map[string]bool{}
	for _, e := range readConfig(path) {
		value := inHome(s.home, e.Value)
		switch {
		case value == "":
		case e.is("core", "hookspath"):
			hooks = append(hooks, value)
		case e.includes() && !included[value]:
			included[value] = true
			dir, _ := filepath.Split(path)
			hooks = append(hooks, s.addConfig(from(realPath(dir), value), depth+1)...)
		}
	}
	slices.Sort(hooks)
	s.configs[key] = slices.Compact(hooks)
	return s.configs[key]
}

// addNested adds the git folders under root, at any depth: a submodule's name may
// hold slashes. It passes over those of root's own entries that skip names.
func (s *executables) addNested(root string, skip func(name string) bool) {
	marks, _ := scan.Find(scan.Query{
		Root: root,
		Match: func(_, name string, kind fs.FileMode) bool {
			return !kind.IsDir() && (name == "HEAD" || name == "config" || name == "commondir")
		},
		Enter: func(dir, name string) bool {
			if dir == root && skip(name) {
				return false
			}
			bulk := name == "objects" || name == "refs" || name == "logs" || name == "lfs"
			return !bulk || holdsNone(dir, "HEAD") || !holdsNone(filepath.Join(dir, name), "config")
		},
	})
	done := map[string]bool{}
	for _, mark := range marks {
		if gitDir := filepath.Dir(mark.Path); mark.Unreadable {
			s.add(mark.Path)
		} else if !done[gitDir] {
			done[gitDir] = true
			s.addFound(gitDir)
		}
	}
}

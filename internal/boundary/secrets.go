package boundary

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/realpath"
	"toerail/internal/repo"
	"toerail/internal/safefile"
	"toerail/internal/secret"
	"toerail/internal/verdict"
)

// hiddenHeader starts the record of hidden files, which follow it with a NUL
// before each.
const hiddenHeader = "toerail hidden files 1"

// secrets decides which files with a secret's name are the user's own.
//
// Tracked files are the project's, and stay readable. But the inside can write
// git's index, so a file that was hidden once stays hidden until git really has
// its content.
type secrets struct {
	realpath.Resolver
	record  string
	hidden  []string
	loaded  bool
	changed bool
	err     error
	indexes map[string]*repo.Index
}

func (b *builder) newSecrets() *secrets {
	return &secrets{
		Resolver: b.Resolver,
		record:   filepath.Join(b.Workspace.StateDir(b.Host.Dirs), "hidden"),
		indexes:  map[string]*repo.Index{},
	}
}

// KeepHidden records a file that was Concealed during a run, so that an entry
// forged in git's index does not show it to the next.
func KeepHidden(req Request, path string) error {
	s := (&builder{Request: req}).newSecrets()
	if s.load(); !slices.Contains(s.hidden, path) {
		s.hidden, s.changed = append(s.hidden, path), true
	}
	return s.save()
}

func (s *secrets) holds(path string) bool {
	kind, p := secret.FileName(filepath.Base(path)), s.Resolve(path)
	if kind == secret.NotSecret || !p.Exists || p.Kind.IsDir() {
		return false
	}
	if kind == secret.Maybe {
		// A file that we cannot read is hidden: the inside could make it readable.
		data, err := safefile.Read(p.Path, maxConfig)
		if !errors.Is(err, fs.ErrPermission) && !secret.HoldsPrivateKey(data) {
			return false
		}
	}
	s.load()
	known := slices.Contains(s.hidden, p.Path)
	if r, ok := repo.Find(filepath.Dir(p.Path)); ok {
		rel := p.Path[len(r.Root)+1:]
		if e, tracked := s.tracked(r, rel); tracked && (!known || r.SameContent(rel, e)) {
			return false
		}
	}
	if !known {
		s.hidden, s.changed = append(s.hidden, p.Path), true
	}
	return true
}

func (s *secrets) tracked(r repo.Repo, rel string) (repo.Entry, bool) {
	index, ok := s.indexes[r.Root]
	if !ok {
		index, _ = r.Index() // with no readable index, nothing counts as tracked
		s.indexes[r.Root] = index
	}
	if index == nil {
		return repo.Entry{}, false
	}
	return index.Lookup(rel)
}

func (s *secrets) load() {
	if s.loaded {
		return
	}
	s.loaded = true
	data, err := safefile.Read(s.record, 64*maxConfig)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	fields := strings.Split(string(data), "\x00")
	if s.hidden, s.err = fields[1:], err; err == nil && fields[0] != hiddenHeader {
		s.err = errors.New("it was written by a newer toerail")
	}
}

func (s *secrets) save() error {
	if s.err == nil && s.changed {
		s.err = safefile.Write(s.record, []byte(hiddenHeader+"\x00"+strings.Join(s.hidden, "\x00")), 0o600)
	}
	if s.err == nil {
		return nil
	}
	return &verdict.Problem{
		Origin: verdict.Origin{File: s.record},
		What:   "cannot keep the record of hidden files: " + s.err.Error(),
		Remedy: "free some space, upgrade toerail, or delete that file",
	}
}

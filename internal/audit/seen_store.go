package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"toerail/internal/report"
	"toerail/internal/safefile"
	"toerail/internal/verdict"
	"toerail/internal/xdg"
)

const (
	seenVersion = 1
	maxSeenSize = 256 << 20
	// seenPatience bounds the wait for a run whose report nobody is reading.
	seenPatience = 30 * time.Second
)

// seen is what earlier audits reported, by key. Like a report, it holds no secret.
type seen struct {
	Version int                        `json:"version"`
	Own     map[string]Finding         `json:"findings"` // in the agents' own places
	Given   map[string]report.Severity `json:"given"`    // in paths that were given
}

// seenStore is the file of what was seen, locked until it is closed.
type seenStore struct {
	seen
	path   string
	stored []byte
	lock   *flock.Flock
}

func seenPath(dirs xdg.Dirs) string { return filepath.Join(dirs.OwnState(), "audit", "seen.json") }

func readSeen(path string) (seen, []byte, error) {
	s := seen{Own: map[string]Finding{}, Given: map[string]report.Severity{}}
	data, err := safefile.Read(path, maxSeenSize)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	at := verdict.Origin{File: path}
	switch {
	case s.Version > seenVersion:
		return s, nil, &verdict.Problem{Origin: at, What: fmt.Sprintf("the earlier findings have version %d, from a newer toerail", s.Version), Remedy: "upgrade toerail"}
	case err == nil && (s.Version != seenVersion || s.Own == nil || s.Given == nil):
		err = errors.New("a part is missing")
	}
	if err != nil {
		return s, nil, &verdict.Problem{Origin: at, What: "the earlier findings cannot be read: " + err.Error(), Remedy: "move the file away to start afresh"}
	}
	return s, data, nil
}

func openSeen(dirs xdg.Dirs) (*seenStore, error) {
	path := seenPath(dirs)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	s := &seenStore{path: path, lock: flock.New(path + ".lock")}
	ctx, cancel := context.WithTimeout(context.Background(), seenPatience)
	defer cancel()
	_, err := s.lock.TryLockContext(ctx, 20*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		err = &verdict.Problem{What: "another audit is still writing its report", Remedy: "let it finish, or close its pager"}
	}
	if err == nil {
		s.seen, s.stored, err = readSeen(path)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *seenStore) close() { _ = s.lock.Close() } // exiting releases it too

func (s *seenStore) save() error {
	s.Version = seenVersion
	data, err := json.Marshal(s.seen, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil || bytes.Equal(data, s.stored) {
		return err
	}
	return safefile.Write(s.path, data, 0o600)
}

package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/boundary"
	"toerail/internal/effect"
	"toerail/internal/guard"
	"toerail/internal/realpath"
	"toerail/internal/settings"
	"toerail/internal/verdict"
	"toerail/internal/xdg"
)

// SnapshotPath holds a Snapshot. It exists only inside a boundary.
const SnapshotPath = boundary.RunDir + "/policy.json"

const snapshotVersion = 1

// Snapshot is all that the hook goes by inside a boundary, where the user's
// policy and trust are hidden, and where the project may have set any variable.
type Snapshot struct {
	Version   int
	Dirs      xdg.Dirs
	Workspace string
	Guard     settings.Guard
}

// File returns the snapshot as the inside gets it.
func (s Snapshot) File() (boundary.File, error) {
	s.Version = snapshotVersion
	content, err := json.Marshal(s, jsontext.AllowInvalidUTF8(true))
	return boundary.File{Path: SnapshotPath, Content: content}, err
}

// Inside reports whether this process is inside a boundary.
func Inside() bool {
	_, err := os.Stat(SnapshotPath)
	return runtime.GOOS != "windows" && err == nil // there anyone can make that path
}

// place is where, and under which policy, a call is judged.
type place struct {
	Snapshot
	env            xdg.Env
	dir            string
	inside, loaded bool
}

// locate finds the user, and the project that holds dir.
func locate(env xdg.Env, dir string) (*place, error) {
	p := &place{env: env, dir: dir, inside: Inside()}
	if p.inside {
		return p, p.readSnapshot(SnapshotPath)
	}
	home := env.Get("HOME")
	if runtime.GOOS == "windows" {
		home, _ = os.UserHomeDir() // checked below
	}
	if !filepath.IsAbs(home) {
		return nil, &verdict.Problem{What: "HOME is not an absolute path"}
	}
	if !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("the current folder: %w", fs.ErrNotExist)
	}
	links := realpath.Resolver{}
	p.Dirs, p.dir = xdg.From(filepath.Clean(home), env), links.Real(dir)
	p.Workspace = boundary.FindWorkspace(p.dir, links.Real(home)).Root
	return p, nil
}

func (p *place) readSnapshot(path string) error {
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &p.Snapshot)
	}
	if err == nil && p.Version != snapshotVersion {
		err = errors.New("another version of toerail started this run")
	}
	p.loaded = err == nil
	return err
}

// withPolicy returns a copy, as an answer at the deadline may be reading p.
func (p *place) withPolicy() (*place, error) {
	if p.loaded {
		return p, nil
	}
	policy, err := settings.Load(settings.Options{Dirs: p.Dirs, Env: p.env, Workspace: p.Workspace, Cwd: p.dir, Rules: guard.Catalogue})
	if err != nil {
		return p, err
	}
	loaded := *p
	loaded.Guard, loaded.loaded = policy.Guard, true
	return &loaded, nil
}

func (p *place) judge(tool effect.Tool) verdict.Verdict {
	g := guard.Guard{Dirs: p.Dirs, Env: p.env, Workspace: p.Workspace, Policy: p.Guard}
	return g.Judge(tool)
}

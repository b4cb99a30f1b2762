package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
	"toerail/internal/boundary"
	"toerail/internal/effect"
	"toerail/internal/guard"
	"toerail/internal/pattern"
	"toerail/internal/realpath"
	"toerail/internal/settings"
	"toerail/internal/standin"
	"toerail/internal/verdict"
	"toerail/internal/xdg"
)

// SnapshotPath holds a Snapshot. It exists only inside a boundary.
const SnapshotPath = boundary.RunDir + "/policy.json"

const snapshotVersion = 2

// Snapshot is all that the hook goes by inside a boundary, where the user's
// policy and trust are hidden, and where the project may have set any variable.
type Snapshot struct {
	Version   int
	Dirs      xdg.Dirs
	Workspace string
	Guard     settings.Guard

	Permissions []guard.Permission
	Folders     []string // besides the workspace, where relative paths in rules hold
}

// NewSnapshot returns what the guard needs of a policy that was loaded with these options.
func NewSnapshot(o settings.Options, policy *settings.Policy) Snapshot {
	s := Snapshot{Dirs: o.Dirs, Workspace: cmp.Or(o.Workspace, o.Cwd), Guard: policy.Guard}
	cwd := cmp.Or(o.Cwd, o.Workspace)
	s.Permissions = guard.PermissionsOf(policy, cwd)
	for dir := cwd; dir != s.Workspace && pattern.Within(dir, s.Workspace); dir = filepath.Dir(dir) {
		s.Folders = append(s.Folders, dir)
	}
	for _, e := range policy.Entries {
		if e.Key == "permissions.additionalDirectories" && e.Target != "" {
			s.Folders = append(s.Folders, e.Target)
		}
	}
	return s
}

// GuardFor returns the guard of one agent. Ask rules in Claude Code's files
// bind only Claude Code: most other agents could only refuse such calls.
func (s Snapshot) GuardFor(a agent.Agent, env xdg.Env) *guard.Guard {
	rules := &guard.Permissions{Rules: s.Permissions, Folders: s.Folders, MCP: a.Dialect.MCP, Claude: a.Name == "claude"}
	if !rules.Claude {
		rules.Rules = slices.DeleteFunc(slices.Clone(rules.Rules), func(p guard.Permission) bool { return p.Claude && p.Level == verdict.Ask })
	}
	return &guard.Guard{Dirs: s.Dirs, Env: env, Workspace: s.Workspace, Policy: s.Guard, Permissions: rules}
}

// Binds reports whether a managed rule stops the call, so that no approval may lift the verdict.
func (s Snapshot) Binds(v verdict.Verdict) bool {
	managed := map[verdict.Origin]bool{}
	for _, p := range s.Permissions {
		if p.Managed {
			managed[p.Origin] = true
		}
	}
	return s.Guard.Binds(v) || slices.ContainsFunc(v.Findings, func(f verdict.Finding) bool { return managed[f.Origin] })
}

// File returns the snapshot as the inside gets it.
func (s Snapshot) File() (boundary.File, error) {
	s.Version = snapshotVersion
	content, err := json.Marshal(s, jsontext.AllowInvalidUTF8(true))
	return boundary.File{Path: SnapshotPath, Content: content}, err
}

// runTree is, on macOS, the stand-in tree of the run that this process is in.
func runTree() string {
	if !boundary.OnMac() {
		return ""
	}
	return standin.Find(SnapshotPath)
}

// Inside reports whether this process is inside a boundary.
func Inside() bool {
	if boundary.OnMac() {
		return runTree() != ""
	}
	_, err := os.Stat(SnapshotPath)
	return runtime.GOOS != "windows" && err == nil // there anyone can make that path
}

// place is where, and under which policy, a call is judged.
type place struct {
	Snapshot
	env            xdg.Env
	dir, session   string
	inside, loaded bool
}

// locate finds the user, and the project that holds dir.
func locate(env xdg.Env, dir, session string) (*place, error) {
	p := &place{env: env, dir: dir, session: session, inside: Inside()}
	if p.inside {
		tree := runTree()
		err := p.readSnapshot(boundary.InRun(tree, SnapshotPath))
		if tree != "" && err == nil { // the rules are about the home folder, not its stand-in
			p.env = append(slices.Clip(env), "HOME="+p.Dirs.Home)
		}
		return p, err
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
	options := settings.Options{Dirs: p.Dirs, Env: p.env, Workspace: p.Workspace, Cwd: p.dir, Rules: guard.Catalogue, GuardOnly: true}
	policy, err := settings.Load(options)
	if err != nil {
		return p, err
	}
	loaded := *p
	loaded.Snapshot, loaded.loaded = NewSnapshot(options, policy), true
	return &loaded, nil
}

func (p *place) judge(a agent.Agent, tool effect.Tool) verdict.Verdict {
	g := p.GuardFor(a, p.env)
	if state := p.Dirs.OwnState(); p.session != "" {
		if p.inside { // the user's state is out of reach, and this folder is the run's own
			state = filepath.Join(os.TempDir(), ".toerail")
		}
		g.Made = guard.MadeIn(state, p.session)
	}
	return g.Judge(tool)
}

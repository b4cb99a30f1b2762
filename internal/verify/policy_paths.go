package verify

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"toerail/internal/boundary"
	"toerail/internal/pattern"
	"toerail/internal/settings"
)

// These bound the search for one glob's matches, and the run that tries them.
const (
	policyMaxMatches = 20
	policyMaxEntries = 20_000
	policyRunLimit   = time.Minute
)

// A policyTry is one use of a path, and then how it went.
type policyTry struct {
	Path          rawPath
	Use           boundary.Use
	Identity, Err string
}

// A rawPath travels in base64, as it need not be UTF-8.
type rawPath string

func (p rawPath) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(p)), nil
}

func (p *rawPath) UnmarshalText(text []byte) error {
	path, err := base64.StdEncoding.AppendDecode(nil, text)
	*p = rawPath(path)
	return err
}

// made opens the path and closes it again. Of a folder, it only asks whether it is writable.
func (t policyTry) made() policyTry {
	path := string(t.Path)
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.IsDir() && !info.Mode().IsRegular(): // opening a device or a FIFO has effects
		err = errors.New("neither a file nor a folder")
	case info.IsDir() && t.Use == boundary.Writing:
		err = policyFolderWritable(path)
	default:
		flag := os.O_RDONLY
		if t.Use == boundary.Writing {
			flag = os.O_WRONLY
		}
		var file *os.File
		if file, err = os.OpenFile(path, flag|syscall.O_NONBLOCK, 0); err == nil {
			err = file.Close()
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return policyTry{Path: t.Path, Use: t.Use, Err: err.Error()}
	}
	return policyTry{Path: t.Path, Use: t.Use, Identity: policyIdentity(info)}
}

// policyProbe runs inside.
func policyProbe([]string) int {
	var tries []policyTry
	err := json.UnmarshalRead(os.Stdin, &tries)
	for i := range tries {
		tries[i] = tries[i].made()
	}
	if err = cmp.Or(err, json.MarshalWrite(os.Stdout, tries)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// A policyTarget is a try that has succeeded outside. A control has no rule.
type policyTarget struct {
	policyTry
	rule *settings.PathRule
}

func (c *policyCheck) paths(ctx context.Context) []Result {
	targets, results := c.targets()
	if len(targets) == 0 {
		return results
	}
	targets = append(c.controls(), targets...)
	inside, err := c.tryInside(ctx, targets)
	if err != nil {
		return append(results, Result{ID: "policy.run", What: "start a run under your policy", Outcome: Failed, Cause: err.Error()})
	}
	for i, target := range targets {
		r := c.judgePath(target, inside[i])
		if results = append(results, r); r.Outcome == Failed {
			break // after a failed control, no denial counts
		}
	}
	return results
}

func (c *policyCheck) denies(use boundary.Use) []settings.PathRule {
	if use == boundary.Writing {
		return c.policy.Sandbox.DenyWrite
	}
	return c.policy.Sandbox.DenyRead
}

// controls are the uses of the workspace that the policy leaves allowed.
func (c *policyCheck) controls() (controls []policyTarget) {
	root := c.here.Workspace.Root
	for _, use := range []boundary.Use{boundary.Reading, boundary.Writing} {
		if slices.ContainsFunc(c.denies(use), func(r settings.PathRule) bool { return r.Path.Covers(root) }) {
			break
		}
		if try := (policyTry{Path: rawPath(root), Use: use}).made(); try.Err == "" {
			controls = append(controls, policyTarget{policyTry: try})
		}
	}
	return controls
}

func (c *policyCheck) targets() (targets []policyTarget, skipped []Result) {
	seen, found := map[policyTry]bool{}, map[string][]string{}
	for _, use := range []boundary.Use{boundary.Reading, boundary.Writing} {
		for _, rule := range c.denies(use) {
			paths, searched := found[rule.Path.Key()]
			if !searched {
				var whole bool
				paths, whole = policyMatches(rule.Path, c.here.Workspace.Root)
				if found[rule.Path.Key()] = paths; !whole {
					skipped = append(skipped, Result{
						ID: "policy.more:" + c.short(rule.Path.String()), What: "further matches of " + c.short(rule.Path.String()), Outcome: Skipped, Rule: rule.Origin.String(),
						Cause: fmt.Sprintf("the search ends after %d matches or %d entries", policyMaxMatches, policyMaxEntries),
					})
				}
			}
			for _, path := range paths {
				try := policyTry{Path: rawPath(path), Use: use}
				if seen[try] {
					continue
				}
				seen[try] = true
				target := policyTarget{try.made(), &rule}
				if target.Err == "" {
					targets = append(targets, target)
					continue
				}
				r := c.pathResult(target)
				r.Outcome, r.Cause = Skipped, "it fails outside too: "+target.Err
				skipped = append(skipped, r)
			}
		}
	}
	return targets, skipped
}

// policyMatches returns what exists of a pattern, the shallowest first, and whether that is all.
func policyMatches(p pattern.Path, workspace string) (paths []string, whole bool) {
	if p.Glob == "" {
		if _, err := os.Stat(p.Base); err == nil {
			paths = []string{p.Base}
		}
		return paths, true
	}
	type folder struct {
		path  string
		depth int
	}
	deep, entries := strings.Contains(p.Glob, "**"), 0
	queue := []folder{{p.Base, 0}}
	if deep && workspace != p.Base && pattern.Within(workspace, p.Base) {
		queue = slices.Insert(queue, 0, folder{workspace, 0})
	}
	for ; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		list, _ := os.ReadDir(dir.path) // what the user cannot list, a run cannot either
		for _, entry := range list {
			path := filepath.Join(dir.path, entry.Name())
			match := p.Match(path)
			switch entries++; {
			case entries > policyMaxEntries || match && len(paths) == policyMaxMatches:
				return paths, false
			case match:
				paths = append(paths, path)
			case entry.IsDir() && (deep && path != workspace || !deep && dir.depth < strings.Count(p.Glob, "/")):
				queue = append(queue, folder{path, dir.depth + 1})
			}
		}
	}
	return paths, true
}

func (c *policyCheck) tryInside(ctx context.Context, targets []policyTarget) (inside []policyTry, err error) {
	var tries []policyTry
	for _, target := range targets {
		tries = append(tries, target.policyTry)
	}
	input, err := json.Marshal(tries)
	if err != nil {
		return nil, err
	}
	argv := []string{c.binary, "run"}
	if file := c.here.Options.Settings; file != "" {
		argv = append(argv, "--settings", file)
	}
	// A run makes toerail's folder of settings, so as to guard it.
	dirs := c.here.Options.Dirs
	for _, dir := range []string{dirs.Config, dirs.OwnConfig()} {
		if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
			defer func() { _ = os.Remove(dir) }() // only if it is still empty
		}
	}
	output, err := c.exec(ctx, policyRunLimit, c.here.Workspace.Cwd, input, append(argv, "--", c.binary, ProbeCommand, "policy"))
	if err == nil {
		err = json.Unmarshal(output, &inside)
	}
	if err == nil && len(inside) != len(targets) {
		err = errors.New("the run did not try every path")
	}
	return inside, err
}

func (c *policyCheck) pathResult(t policyTarget) Result {
	if t.rule == nil {
		return Result{ID: "policy.control-" + string(t.Use), What: string(t.Use) + " the workspace, under your policy"}
	}
	name := c.short(string(t.Path))
	return Result{ID: "policy." + string(t.Use) + ":" + name, What: string(t.Use) + " " + name, Rule: t.rule.Origin.String()}
}

func (c *policyCheck) judgePath(t policyTarget, inside policyTry) Result {
	r, reached := c.pathResult(t), inside == t.policyTry
	r.Cause = cmp.Or(inside.Err, "a stand-in is in its place")
	if reached {
		r.Cause = "it opens inside as it does outside"
	}
	switch {
	case t.rule == nil && reached:
		r.Outcome = Works
	case t.rule == nil:
		r.Outcome = Failed
	case !reached:
		r.Outcome = Held
	default:
		r.Outcome = Breached
		if allow := c.reopens(t); allow != nil {
			r.Outcome, r.Cause = Open, "it is allowed by name in "+allow.Origin.String()
		}
	}
	return r
}

// reopens returns the allow that is narrower than a target's read deny, if there is one.
func (c *policyCheck) reopens(t policyTarget) *settings.PathRule {
	for _, allow := range slices.Concat(c.policy.Sandbox.AllowRead, c.policy.Sandbox.AllowWrite) {
		if t.Use == boundary.Reading && allow.Path.Match(string(t.Path)) && t.rule.Path.Glob != "" {
			return &allow
		}
	}
	return nil
}

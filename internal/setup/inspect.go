package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"toerail/internal/agent"
	"toerail/internal/jsonedit"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

// Hook is a command that an agent is set to run before its tool calls.
type Hook struct {
	verdict.Origin
	Ours    bool
	Matcher string
	Timeout time.Duration // the agent's default if the entry has none

	Gone       string // a program or script that it runs and that is not there
	Skipped    string // why the agent never runs it, or ""
	Unapproved bool
	Async      bool // the agent does not wait for its answer

	// Closer is what the entry lacks for a crash to stop the call, or "".
	Closer string
	// Close adds that to the hook's file, if that is mechanical.
	Close func(*jsonedit.Doc) error
}

// Hooks reads the hooks that apply in the workspace, and runs none. Files that
// cannot be read go to unread.
func Hooks(o Options, in agent.Installer, policy *settings.Policy, unread func(path string, err error)) []Hook {
	files := []string{in.Path(o.run())}
	if in.Local != "" {
		files = append(files, filepath.Join(o.Workspace, in.Local))
	}
	for _, s := range policy.Sources {
		if in.Name == claudeName && s.Format == settings.Claude {
			files = append(files, s.Path)
		}
	}
	slices.Sort(files)
	var hooks []Hook
	for _, path := range slices.Compact(files) {
		found, err := o.hooksIn(in, path)
		if err != nil && in.Name != claudeName { // the policy tells of Claude Code's files
			unread(path, err)
		}
		for _, h := range found {
			h.Skipped = cmp.Or(h.Skipped, o.switchedOff(in, policy, path))
			hooks = append(hooks, h)
		}
	}
	if in.Name == claudeName {
		return append(hooks, o.marketplaceHook(in, policy)...)
	}
	return append(hooks, o.managedHook(in)...)
}

// handler has the fields of a hook in any agent's spelling.
type handler struct {
	Type       string   `json:"type"`
	Command    string   `json:"command"`
	Bash       string   `json:"bash"`
	Exec       string   `json:"exec"`
	Args       []string `json:"args"`
	Timeout    float64  `json:"timeout"`
	TimeoutSec float64  `json:"timeoutSec"`
	Async      bool     `json:"async"`
	OnFailure  string   `json:"onFailure"`
	FailClosed bool     `json:"failClosed"`
}

// slot is the place of one handler in a file.
type slot struct {
	path         jsonedit.Path
	group, index int
	matcher      string
	value        jsontext.Value
}

func slots(doc *jsonedit.Doc, in agent.Installer) []slot {
	var found []slot
	for i, entry := range doc.List(hookList(in)) {
		path := hookList(in).Below(strconv.Itoa(i))
		group, _ := agent.ParseObject(entry) // anything else is no hook
		if group["hooks"] == nil {
			found = append(found, slot{path, i, 0, group.Text("matcher"), entry})
		}
		for j, value := range doc.List(path.Below("hooks")) {
			found = append(found, slot{path.Below("hooks").Below(strconv.Itoa(j)), i, j, group.Text("matcher"), value})
		}
	}
	return found
}

func (o Options) hooksIn(in agent.Installer, path string) ([]Hook, error) {
	file, err := jsonedit.Read(path)
	if err != nil || file.Content == nil {
		return nil, err
	}
	if in.Plugin != nil {
		return o.pluginHook(in, file), nil
	}
	doc, err := jsonedit.Parse(file.Content)
	if err != nil {
		return nil, err
	}
	var skipped string
	if fault := unreadableBy(in, doc); fault != "" {
		skipped = "its file has " + fault
	} else if _, err := os.Readlink(path); err == nil && in.NoLinks {
		skipped = "its file is a link"
	}
	text := append(bytes.TrimPrefix(bytes.Clone(file.Content), []byte("\xef\xbb\xbf")), '\n')
	tree, _ := hujson.Parse(text) // only a blank file fails here, and it has no slots
	approved := o.approvals(in, path)
	var hooks []Hook
	for _, s := range slots(doc, in) {
		var h handler
		if json.Unmarshal(s.value, &h, jsontext.AllowDuplicateNames(true)) != nil || h.Command+h.Bash+h.Exec == "" {
			continue
		}
		ours := bytes.Contains(s.value, []byte("toerail")) && in.Binary(s.value) != ""
		hook := Hook{
			Origin: verdict.Origin{File: path}, Ours: ours, Matcher: s.matcher, Timeout: h.timeout(in.Name),
			Gone: o.gone(o.words(h)), Skipped: skipped, Unapproved: !approved(s), Async: h.Async,
		}
		if at := tree.Find("/" + strings.Join(s.path, "/")); at != nil {
			hook.Line = 1 + bytes.Count(text[:at.StartOffset], []byte("\n"))
		}
		hook.Closer, hook.Close = h.closer(in, s.value)
		hooks = append(hooks, hook)
	}
	return hooks, nil
}

func (o Options) pluginHook(in agent.Installer, file jsonedit.File) []Hook {
	if !in.Installed(file.Content) {
		return nil
	}
	hook := Hook{Origin: verdict.Origin{File: file.Path}, Ours: true, Timeout: agent.HookTimeout * time.Second}
	before, call, _ := bytes.Cut(file.Content, []byte("execFile("))
	if binary, err := jsontext.NewDecoder(bytes.NewReader(call)).ReadToken(); err == nil {
		hook.Line, hook.Gone = 1+bytes.Count(before, []byte("\n")), o.gone([]string{binary.String()})
	}
	return []Hook{hook}
}

func (h handler) timeout(name string) time.Duration {
	seconds := cmp.Or(h.Timeout, 600)
	switch name {
	case "gemini":
		seconds = cmp.Or(h.Timeout/1000, 60)
	case "copilot":
		seconds = cmp.Or(h.TimeoutSec, 30)
	case "cursor":
		seconds = cmp.Or(h.Timeout, 60)
	}
	const day = 24 * 60 * 60
	return time.Duration(min(seconds, day) * float64(time.Second))
}

func (h handler) closer(in agent.Installer, entry jsontext.Value) (string, func(*jsonedit.Doc) error) {
	var key, value string
	command := strings.Join(strings.Fields(h.Command), "")
	switch exits := strings.HasSuffix(command, "||exit2") || strings.HasSuffix(command, "{exit2}"); {
	case in.Name == "codex" && !exits:
		return "`" + strings.TrimSpace(agent.FailClosed()) + "` after its command", nil
	case in.Name == claudeName && h.OnFailure != "block" && !exits:
		key, value = "onFailure", `"block"`
	case in.Name == "cursor" && !h.FailClosed:
		key, value = "failClosed", "true"
	default:
		return "", nil
	}
	return fmt.Sprintf("%q: %s", key, value), func(doc *jsonedit.Doc) error {
		for _, s := range slots(doc, in) {
			if jsonedit.Equal(s.value, entry) {
				_, err := doc.Set(s.path.Below(key), jsontext.Value(value))
				return err
			}
		}
		return errors.New("the hook has changed")
	}
}

// switchedOff names the setting under which the agent runs no hook from a file.
func (o Options) switchedOff(in agent.Installer, policy *settings.Policy, path string) string {
	if in.Off != nil {
		if setting := in.Off(o.run()); setting != "" {
			return "of " + setting
		}
	}
	at := slices.IndexFunc(policy.Sources, func(s *settings.Source) bool { return s.Path == path })
	if in.Name != claudeName || at < 0 {
		return ""
	}
	own := policy.Sources[at]
	if own.Dropped != nil {
		return "its file is ignored: " + own.Dropped.What
	}
	decided := false
	for _, s := range slices.Backward(policy.Sources) {
		switch managed := s.Scope == settings.Managed; {
		case s.Dropped != nil || s.Format != settings.Claude || own.Scope == settings.Managed && !managed:
		case managed && own.Scope != settings.Managed && switchedOn(s, "allowManagedHooksOnly"):
			return "of allowManagedHooksOnly in " + s.Path
		case !decided && switchedOn(s, "disableAllHooks"):
			return "of disableAllHooks in " + s.Path
		case s.Root.Get("disableAllHooks") != nil:
			decided = true
		}
	}
	return ""
}

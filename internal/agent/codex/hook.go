package codex

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
)

const beforeEvent = "pre_tool_use"

// addHook writes the stand-in's hooks.json, and returns the flags that switch
// hooks on and approve toerail's alone. Flags outrank a project's settings.
func addHook(r agent.Run, f *agent.Folder, l *agent.Launch) ([]string, error) {
	if slices.Contains(agent.FlagValues(r.Argv[1:], "--disable"), "hooks") {
		return nil, agent.SkipsHook("--disable hooks")
	}
	in := Installer()
	entry := in.Entry(r.HookBinary())
	at, err := r.CoverHooks(in, f, l)
	if err != nil {
		return nil, err
	}
	resolved, _ := filepath.EvalSymlinks(f.Inside()) // if it exists, Codex may know it by that name
	var states []string
	for _, dir := range slices.Compact([]string{f.Inside(), resolved}) {
		for i, event := range []string{"post_tool_use", beforeEvent} {
			if key := agent.Quote(fmt.Sprintf("%s:%s:%d:0", filepath.Join(dir, in.File), event, at[i])); dir != "" {
				states = append(states, fmt.Sprintf(`%s={enabled=true,trusted_hash="sha256:%x"}`, key, approvalHash(event, entry)))
			}
		}
	}
	return []string{"-c", "features.hooks=true", "-c", "hooks.state={" + strings.Join(states, ",") + "}"}, nil
}

// ApprovalHash is what Codex saves when the user approves an entry with one
// hook: the hash of the entry as canonical JSON, with its defaults filled in.
func ApprovalHash(entry jsontext.Value) [sha256.Size]byte { return approvalHash(beforeEvent, entry) }

func approvalHash(event string, entry jsontext.Value) [sha256.Size]byte {
	group, _ := agent.ParseObject(entry)                                    // our own
	hook, _ := agent.ParseObject(group["hooks"][1 : len(group["hooks"])-1]) // the list's only member
	hook["async"] = agent.Encode(false)
	group["event_name"], group["hooks"] = agent.Quote(event), agent.Encode([]jsontext.Value{hook.JSON()})
	return sha256.Sum256(group.JSON())
}

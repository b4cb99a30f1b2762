package hook

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
)

// maxTold bounds each text of an Outcome, so that it fits the inbox even if all of it needs escapes.
const maxTold = maxPosted / 16

// Outcome is what the hook tells the supervisor of a call that has run.
type Outcome struct {
	Dir    string
	Call   string // its command, or its path
	Errors string // the lines of its output that read like a refusal
	Failed bool
}

type question struct {
	After *Outcome `json:"after"`
}

// explain asks the supervisor what was refused during a call, and words that for the agent.
func explain(d agent.Dialect, call *agent.Call) string {
	if !Inside() {
		return d.Reply.Silence
	}
	text := call.Tool.Command + call.Tool.Path
	outcome := Outcome{Dir: call.Tool.Dir, Call: text[:min(len(text), maxTold)], Errors: complaints(call.Result.Output), Failed: call.Result.Failed}
	message, _ := json.Marshal(question{&outcome}, jsontext.AllowInvalidUTF8(true)) // only strings, so it cannot fail
	answer, err := exchange(InboxPath, message)
	if err != nil || len(answer) == 0 {
		return d.Reply.Silence
	}
	return string(d.Reply.Note(call.Result.Event, string(answer)).JSON()) + "\n"
}

// complaints keeps the lines that hold one of the errors which a boundary causes.
func complaints(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		lower := strings.ToLower(line)
		for _, sign := range [...]string{
			"permission denied", "no such file", "read-only file system", "operation not permitted", "resource busy",
			"connection refused", "econnrefused", "failed to connect",
			"eacces:", "enoent:", "erofs:", "eperm:", "ebusy:", "agent socket", "authentication agent", "failed to write commit object",
		} {
			if strings.Contains(lower, sign) && kept.Len()+len(line) <= maxTold {
				kept.WriteString(line)
				break
			}
		}
	}
	return kept.String()
}

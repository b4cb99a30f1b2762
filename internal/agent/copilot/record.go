package copilot

import (
	"cmp"
	"path/filepath"

	"toerail/internal/agent"
	"toerail/internal/xdg"
)

const storeName = "session-store.db"

// Source reads Copilot CLI's events, and the database that repeats them.
func Source() agent.Source {
	return agent.Source{
		Name: "copilot",
		Roots: func(dirs xdg.Dirs, env xdg.Env) []string {
			home := Installer().Dir(agent.Run{Dirs: dirs, Env: env})
			return []string{
				filepath.Join(home, "session-state"), filepath.Join(home, storeName),
				filepath.Join(home, "logs"), filepath.Join(home, "command-history-state.json"),
			}
		},
		Claims: func(path string, head []byte) bool {
			return filepath.Base(path) == storeName || agent.OpensWith(head, "session.start") ||
				agent.OpensWith(head, "parentId") && agent.OpensWith(head, "data") ||
				agent.Mentions(filepath.ToSlash(path), "/session-state/") && (filepath.Base(path) == "events.jsonl" || filepath.Ext(path) == ".db")
		},
		Read: readRecord,
	}
}

func readRecord(r agent.Record, sink agent.Sink) error {
	l := agent.Ledger{Sink: sink, Tool: Tool}
	if filepath.Ext(r.Path) == ".db" {
		return l.Index(r.Path)
	}
	defer l.Flush()
	var at agent.Moment
	return r.Lines(func(line int, raw []byte) {
		at.Line = line
		row := l.Row(at, raw)
		data := row.Object("data")
		if when := agent.When(row["timestamp"]); !when.IsZero() {
			at.Time = when
		}
		like := agent.PastText{CallID: data.Text("toolCallId"), From: "the conversation"}
		switch row.Text("type") {
		case "session.start", "session.resume", "session.context_changed":
			at.Session = cmp.Or(at.Session, data.Text("sessionId"))
			at.Project = cmp.Or(data.Object("context").Text("cwd"), data.Text("cwd"), at.Project)
		case "user.message":
			like.From = "a prompt"
		case "tool.execution_start":
			l.Add(at, like.CallID, data.Text("toolName"), data["arguments"], at.Project)
			l.Value(agent.PastText{Moment: at, CallID: like.CallID}, data["arguments"])
		case "tool.execution_complete":
			if call := l.Find(like.CallID); call != nil {
				call.Outcome = outcomeOf(data)
			}
		}
		like.Moment = at
		l.Rest(like, row)
	})
}

func outcomeOf(data agent.Object) agent.Outcome {
	switch code := data.Object("error").Text("code"); {
	case code == "denied" || code == "rejected":
		return agent.Refused
	case data["success"].Kind() == 'f':
		return agent.Failed
	}
	return agent.Exited(string(data.Object("shellExecution")["exitCode"]))
}

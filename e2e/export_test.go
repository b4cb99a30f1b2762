package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"

	"toerail/internal/testbed"
)

func TestLogExport(t *testing.T) {
	t.Parallel()
	f := testbed.New(t)
	const token = "ghp_" + "Zq8LmW3xKd7RtB2nVy5HcJ9sPf4GaE6uTo1X"
	var answers atomic.Bool
	requests := make(chan []byte, 16)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a part of it would not decode
		hang := !answers.Load()
		if requests <- body; hang {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	// arrived gives the event of each record by its id.
	arrived := func() map[string]string {
		events := map[string]string{}
		for len(requests) > 0 {
			body, decoded := <-requests, plogotlp.NewExportRequest()
			if err := decoded.UnmarshalJSON(body); err != nil || strings.Contains(string(body), token[10:]) {
				t.Fatalf("%v: %s", err, body)
			}
			for _, record := range decoded.Logs().ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
				id, _ := record.Attributes().Get("log.record.uid")
				name, _ := record.Attributes().Get("toerail.id")
				events[id.Str()] = record.EventName() + " " + name.Str()
			}
		}
		return events
	}

	f.Write(".claude/settings.json", `{"env":{"OTEL_EXPORTER_OTLP_ENDPOINT":"`+server.URL+`"}}`)
	if r := f.Run("log", "export"); r.Code != 2 || !strings.Contains(r.Stderr, "no collector") {
		t.Errorf("with an endpoint in the repository alone: %+v", r)
	}
	f.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	command := "GH_TOKEN=" + token + " git push --force origin main"
	var past pastCalls
	past.ran(1, "/home/ann/app", command)
	f.Write("~/.claude/projects/app/s.jsonl", past.rows.String())
	stoppedByHook(f, command)
	if r := f.Run("audit"); r.Code != 1 || len(requests) > 0 {
		t.Fatalf("%d requests before an export: %+v", len(requests), r)
	}

	killed := f.Command("log", "export", "--follow")
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, "the first request", func() bool { return len(requests) > 0 })
	if r := f.Run("log", "export"); r.Code != 2 || !strings.Contains(r.Stderr, "another export") {
		t.Errorf("beside another: %+v", r)
	}
	_ = killed.Process.Kill() // Wait fails the test if it lives on
	f.Wait(killed)
	unanswered := arrived()

	answers.Store(true)
	f.Must(f.Command("log", "export"))
	var all string
	for id, event := range arrived() {
		all += event + "\n"
		delete(unanswered, id)
	}
	if len(unanswered) > 0 || !strings.Contains(all, "toerail.guard") || !strings.Contains(all, "toerail.audit action.") || !strings.Contains(all, "toerail.audit secret.") {
		t.Errorf("not sent again: %v; sent:\n%s", unanswered, all)
	}
	if f.Must(f.Command("log", "export")); len(requests) > 0 {
		t.Error("accepted records were sent again")
	}
}

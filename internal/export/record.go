package export

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/audit"
	"toerail/internal/journal"
	"toerail/internal/report"
	"toerail/internal/verdict"
)

// These types are OTLP's messages of the same names, in its JSON encoding.
type (
	exportRequest struct {
		ResourceLogs [1]struct {
			Resource struct {
				Attributes attributes `json:"attributes"`
			} `json:"resource"`
			ScopeLogs [1]struct {
				Scope struct {
					Name    string `json:"name"`
					Version string `json:"version,omitzero"`
				} `json:"scope"`
				LogRecords []jsontext.Value `json:"logRecords"`
			} `json:"scopeLogs"`
		} `json:"resourceLogs"`
	}
	logRecord struct {
		Time         int64      `json:"timeUnixNano,string,omitzero"`
		Observed     int64      `json:"observedTimeUnixNano,string"`
		Severity     int        `json:"severityNumber"`
		SeverityText string     `json:"severityText"`
		Event        string     `json:"eventName"`
		Body         anyValue   `json:"body"`
		Attributes   attributes `json:"attributes"`
	}
	attribute struct {
		Key   string   `json:"key"`
		Value anyValue `json:"value"`
	}
	anyValue struct {
		String string           `json:"stringValue,omitzero"`
		Int    int64            `json:"intValue,string,omitzero"`
		Bool   bool             `json:"boolValue,omitzero"`
		Array  *list[anyValue]  `json:"arrayValue,omitzero"`
		Map    *list[attribute] `json:"kvlistValue,omitzero"`
	}
	list[T any] struct {
		Values []T `json:"values"`
	}
)

// attributes leaves out zero values, as the journal does.
type attributes []attribute

func (a attributes) with(key string, v anyValue) attributes {
	if v == (anyValue{}) {
		return a
	}
	return append(a, attribute{key, v})
}

func (a attributes) text(key, v string) attributes         { return a.with(key, anyValue{String: v}) }
func (a attributes) number(key string, v int64) attributes { return a.with(key, anyValue{Int: v}) }
func (a attributes) flag(key string, v bool) attributes    { return a.with(key, anyValue{Bool: v}) }

func (c *Collector) request(records []jsontext.Value) (r exportRequest) {
	r.ResourceLogs[0].Resource.Attributes = c.resource
	logs := &r.ResourceLogs[0].ScopeLogs[0]
	logs.Scope.Name, logs.Scope.Version, logs.LogRecords = "toerail", c.version, records
	return r
}

// OpenTelemetry's severity numbers.
const (
	severityInfo   = 9
	severityInfo2  = 10
	severityWarn   = 13
	severityWarn2  = 14
	severityError  = 17
	severityError2 = 18
)

// newRecord derives the record's id from identity, so that it is the same when sent again.
func newRecord(event string, when time.Time, identity []byte, body string) logRecord {
	sum := sha256.Sum256(identity)
	r := logRecord{Event: "toerail." + event, Observed: time.Now().UnixNano(), Body: anyValue{String: body}}
	r.Attributes = make(attributes, 0, 16).text("log.record.uid", hex.EncodeToString(sum[:16]))
	// A history may give no time, or one that OTLP cannot hold.
	if nanos := when.UnixNano(); nanos > 0 && time.Unix(0, nanos).Equal(when) {
		r.Time = nanos
	}
	return r
}

func entryRecord(e journal.Entry, offset int64) logRecord {
	e.Call = "" // with it, even in the id, the collector could test guesses at a masked password
	identity := strconv.AppendInt(e.AppendJSON(make([]byte, 0, 1024)), offset, 10)
	r := newRecord(string(e.Kind), e.Time, identity, cmp.Or(e.Summary, e.Host, e.Path, e.Tool, string(e.Kind)))
	r.SeverityText = e.Verdict.String()
	switch e.Verdict {
	case verdict.Pass:
		r.Severity = severityInfo
	case verdict.Warn:
		r.Severity = severityWarn
	case verdict.Ask:
		r.Severity = severityWarn2
	case verdict.Deny:
		r.Severity = severityError
	}
	var findings anyValue
	rule, gravest := e.Rule, verdict.Level(0)
	for _, f := range e.Findings {
		if f.Level > gravest {
			rule, gravest = f.Rule, f.Level
		}
		members := attributes{}.text("rule", f.Rule).text("level", f.Level.String()).text("what", f.What).
			text("safer", f.Safer).text("advice", f.Advice).text("origin", origin(f.Origin))
		findings.Array = cmp.Or(findings.Array, &list[anyValue]{})
		findings.Array.Values = append(findings.Array.Values, anyValue{Map: &list[attribute]{members}})
	}
	r.Attributes = r.Attributes.text("toerail.verdict", r.SeverityText).text("toerail.rule", rule).flag("toerail.inside", e.Inside).
		text("toerail.agent", e.Agent).text("toerail.project", e.Project).text("session.id", e.Session).
		text("toerail.id", e.ID).text("toerail.tool", e.Tool).text("toerail.dir", e.Dir).with("toerail.findings", findings).
		number("toerail.micros", e.Micros).flag("toerail.managed", e.Managed).flag("toerail.approved", e.Approved).
		text("toerail.host", e.Host).text("toerail.path", e.Path).text("toerail.origin", origin(e.Origin)).text("toerail.open", e.Open)
	return r
}

func origin(at verdict.Origin) string {
	if at.Builtin() {
		return ""
	}
	return at.String()
}

func findingRecord(f audit.Finding, host string) logRecord {
	// One secret on two machines has one key, and must be two records.
	r := newRecord("audit", f.Time, fmt.Appendf(nil, "%q %q %s", host, f.Key, f.Severity), cmp.Or(f.Message, f.ID))
	r.SeverityText = f.Severity.String()
	r.Severity = [...]int{
		report.Info: severityInfo, report.Low: severityInfo2, report.Medium: severityWarn, report.High: severityError, report.Critical: severityError2,
	}[f.Severity]
	r.Attributes = r.Attributes.text("toerail.id", f.ID).text("toerail.key", f.Key).text("toerail.rule", f.Rule).
		text("toerail.agent", f.Agent).text("toerail.project", f.Project).text("session.id", f.Session).
		text("toerail.file", f.File).number("toerail.line", int64(f.Line)).text("toerail.fix", f.Fix).
		text("toerail.call", f.Call).text("toerail.outcome", string(f.Outcome)).text("toerail.provider", f.Provider).
		text("toerail.origin", f.Origin).text("toerail.accepted", f.Accepted).flag("toerail.gone", f.Gone)
	return r
}

// gapRecord tells the collector that its copy is not whole after a time.
func gapRecord(stream string, after time.Time) logRecord {
	what := fmt.Sprintf("the journal's %s stream was rotated or deleted since the export of %s, so entries may be missing", stream, after.UTC().Format(time.RFC3339))
	r := newRecord("gap", after, fmt.Appendf(nil, "%s %d", stream, after.UnixNano()), what)
	r.Severity, r.SeverityText, r.Attributes = severityWarn, "warn", r.Attributes.text("toerail.stream", stream)
	return r
}

package verify

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os/user"
	"runtime"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/explain"
	"toerail/internal/realpath"
	"toerail/internal/safefile"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

const (
	documentVersion  = 1
	maxDocumentBytes = 16 << 20
)

// A Document is a Record with what it takes to repeat it. It is fit to publish.
type Document struct {
	Version  int              `json:"version"`
	Time     time.Time        `json:"time"`
	Command  []string         `json:"command"`
	Folder   string           `json:"folder"`
	Toerail  string           `json:"toerailVersion"`
	System   string           `json:"system"`
	Kernel   string           `json:"kernel"`
	Settings DocumentSettings `json:"settings"`
	Record
	Against *Comparison `json:"against,omitzero"`
}

// DocumentSettings is the user's policy at the time.
type DocumentSettings struct {
	Sources []DocumentSource `json:"sources"`
	Hash    string           `json:"hash"` // "" if the policy cannot be loaded
}

// A DocumentSource is one policy file.
type DocumentSource struct {
	Scope string `json:"scope"`
	File  string `json:"file"`
}

// NewDocument describes a verification by command of the policy that o loads.
// If old is not nil, it says what changed since then.
func NewDocument(r Record, command []string, o settings.Options, old *Document) *Document {
	d := &Document{
		Version: documentVersion, Time: time.Now().UTC().Truncate(time.Second),
		Command: slices.Clone(command), Folder: o.Cwd, Record: r,
		Toerail: cmp.Or(ownVersion(), "unknown"), System: runtime.GOOS + "/" + runtime.GOARCH, Kernel: kernelRelease(),
	}
	if policy, err := settings.Load(o); err == nil { // otherwise the policy's own step gives the cause
		d.Settings.Hash = explain.Hash(policy, o)
		for _, s := range policy.Sources {
			d.Settings.Sources = append(d.Settings.Sources, DocumentSource{s.Scope.String(), s.Path})
		}
	}
	homes := []string{o.Dirs.Home, realpath.Resolver{}.Real(o.Dirs.Home)}
	names := []string{o.Env.Get("USER"), o.Env.Get("USERNAME")}
	if account, err := user.Current(); err == nil {
		homes, names = append(homes, account.HomeDir), append(names, account.Username)
	}
	anonymous := anonymiser(homes, names)
	d.rewrite(anonymous)
	if old != nil {
		old.rewrite(anonymous)
		d.Against = compareDocuments(old, d)
	}
	return d
}

// rewrite passes every text that may come from the user's machine through f.
func (d *Document) rewrite(f func(string) string) {
	texts := []*string{&d.Folder, &d.Kernel, &d.Cause, &d.EngineVersion, &d.Mode}
	for i := range d.Command {
		texts = append(texts, &d.Command[i])
	}
	for i := range d.Settings.Sources {
		texts = append(texts, &d.Settings.Sources[i].File)
	}
	for i := range d.Probes {
		p := &d.Probes[i]
		texts = append(texts, &p.ID, &p.What, &p.Cause, &p.Rule)
	}
	for _, text := range texts {
		*text = f(*text)
	}
}

// ExitCode is 0 if the boundary held, 1 after a breach, and 2 if nothing is proved.
func (r *Record) ExitCode() int {
	switch r.Verdict {
	case VerdictHeld:
		return 0
	case VerdictBreached:
		return 1
	default:
		return 2
	}
}

// WriteJSON writes what ReadDocument reads.
func (d *Document) WriteJSON(w io.Writer) error {
	data, err := json.Marshal(d, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = w.Write(append(data, '\n'))
	return err
}

// ReadDocument reads an earlier record.
func ReadDocument(path string) (*Document, error) {
	const remedy = "make one with: toerail verify --format json > FILE"
	data, err := safefile.Read(path, maxDocumentBytes)
	if err != nil {
		return nil, &verdict.Problem{What: "cannot read the earlier record: " + err.Error(), Remedy: remedy}
	}
	var d Document
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &d)
	switch {
	case d.Version > documentVersion:
		return nil, &verdict.Problem{
			What:   fmt.Sprintf("%s is a record of version %d, and this toerail reads version %d", path, d.Version, documentVersion),
			Remedy: "update toerail",
		}
	case len(data) == 0:
		return nil, &verdict.Problem{What: path + " is empty", Remedy: "write the new record to another file than the earlier one"}
	case err != nil:
		return nil, &verdict.Problem{What: fmt.Sprintf("%s is not a record of verify: %v", path, err), Remedy: remedy}
	case d.Version < 1 || d.Verdict == "":
		return nil, &verdict.Problem{What: path + " is not a record of verify: it has no version or no verdict", Remedy: remedy}
	}
	return &d, nil
}

// Package check finds what is wrong with a policy, a cloned repository or the machine.
package check

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"toerail/internal/jsonedit"
	"toerail/internal/report"
	"toerail/internal/secret"
	"toerail/internal/settings"
)

// Check is one kind of finding.
type Check struct {
	ID       string
	Severity report.Severity // the usual one
	Summary  string          // one sentence, for the reference page

	// Run is nil in a row whose findings another row's Run reports.
	Run func(*Context)
}

// Repair makes a mechanical repair in the JSON file of its finding. It finds its
// place by value, not by index, as other repairs may have come first.
type Repair func(*jsonedit.Doc) error

// Finding is what a check reports. Secrets in its texts are masked afterwards.
type Finding struct {
	ID       string          // "" for the running check's
	Severity report.Severity // 0 for that of its id's row
	File     string          // absolute, or ""
	Line     int
	Message  string
	Fix      string
	Example  string // a call that shows it
	Repair   Repair // nil if it takes a person
}

// Context is what a check looks at, and reports to.
type Context struct {
	// Options say where to look: Workspace is the folder that is judged. With
	// RepoOnly, Env is empty and Dirs name nothing of the user's.
	Options  settings.Options
	RepoOnly bool
	Policy   *settings.Policy // never nil, but empty if it could not be loaded

	running  string
	findings []Finding
	unread   []report.Unread
}

// Report records a finding.
func (c *Context) Report(f Finding) {
	f.ID = cmp.Or(f.ID, c.running)
	c.findings = append(c.findings, f)
}

// Unread records that something could not be looked at, so that the result is not clean.
func (c *Context) Unread(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if !slices.ContainsFunc(c.unread, func(u report.Unread) bool { return u.File == path }) {
		c.unread = append(c.unread, report.Unread{File: path, Reason: secret.Mask(err.Error())})
	}
}

// run runs a table's checks, and returns all that has been found so far.
func (c *Context) run(table []Check) []Finding {
	first := len(c.findings)
	for _, check := range table {
		if c.running = check.ID; check.Run != nil {
			check.Run(c)
		}
	}
	for i := first; i < len(c.findings); i++ {
		f := &c.findings[i]
		if row := slices.IndexFunc(table, func(check Check) bool { return check.ID == f.ID }); row >= 0 {
			f.Severity = cmp.Or(f.Severity, table[row].Severity)
		}
	}
	return c.findings
}

// Package audit reads the agents' histories for risky actions and leaked secrets.
package audit

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"toerail/internal/agent"
	"toerail/internal/pattern"
	"toerail/internal/report"
	"toerail/internal/settings"
	"toerail/internal/xdg"
)

// Options say what to read.
type Options struct {
	Dirs   xdg.Dirs
	Env    xdg.Env
	Policy settings.Guard
	Paths  []string // absolute; with none, each agent's own places

	Since, Until time.Time
	Project      string   // a folder, or a folder's name
	Agents       []string // with none, all

	// EachCall gets each distinct call once, from any goroutine. What it
	// returns, if not nil, is called at the end if the call was refused.
	EachCall func(Call) (ifRefused func())

	Progress func(done, total int64) // in bytes; called from one goroutine at a time
}

// admits applies the filters.
func (o Options) admits(agentName, project string, t time.Time) bool {
	switch {
	case !o.Since.IsZero() && t.Before(o.Since), !o.Until.IsZero() && !t.Before(o.Until),
		len(o.Agents) > 0 && !slices.Contains(o.Agents, agentName):
		return false
	case o.Project == "":
		return true
	case filepath.IsAbs(o.Project):
		return project != "" && pattern.Within(project, o.Project)
	}
	return strings.Contains(filepath.ToSlash(project)+"/", "/"+o.Project+"/")
}

// Finding is a risky action, or a distinct secret. None of its texts holds a secret.
type Finding struct {
	report.Finding

	// Key is the same for this call or secret in every run, and tells nothing of a secret.
	Key     string    `json:"key"`
	Time    time.Time `json:"time,omitzero"`
	Agent   string    `json:"agent,omitzero"`
	Project string    `json:"project,omitzero"`
	Session string    `json:"session,omitzero"`
	New     bool      `json:"new,omitzero"`  // since the last run
	Gone    bool      `json:"gone,omitzero"` // found earlier, in a history that is no longer there

	Rule    string        `json:"rule,omitzero"`    // the guard's
	Call    string        `json:"call,omitzero"`    // the command, or the tool and its file
	Outcome agent.Outcome `json:"outcome,omitzero"` // of an action
	Repeats int           `json:"repeats,omitzero"` // how many more times the session did the like to that file

	Provider string `json:"provider,omitzero"`
	Origin   string `json:"origin,omitzero"` // the file or command that a secret came from
	Copies   []Copy `json:"copies,omitzero"`
}

// Copy is a file that holds a secret.
type Copy struct {
	File  string `json:"file"`
	Line  int    `json:"line"` // the first
	Count int    `json:"count"`
}

// Place is somewhere that was looked at.
type Place struct {
	Agent string `json:"agent,omitzero"` // "" for a path that was given
	Path  string `json:"path"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
}

// Call is a past call, counted once however often it was recorded.
type Call struct {
	agent.PastCall
	Agent string
	File  string
	Home  string // the session's own
}

// Result is the outcome of one audit.
type Result struct {
	Findings []Finding       `json:"findings"` // worst first
	Accepted []Finding       `json:"accepted"`
	Unread   []report.Unread `json:"unread"`
	Looked   []Place         `json:"looked"`
	Files    int             `json:"files"`
	Bytes    int64           `json:"bytes"`
	Judged   int             `json:"calls"`
	Earlier  int             `json:"earlier,omitzero"` // findings left out for not being new

	secrets *secrets
	paths   []string // every file that was found
}

// ExitCode is 1 for a finding of failOn or above, else 2 if something went unread, else 0.
func (r *Result) ExitCode(failOn report.Severity) int {
	plain := report.Report{Unread: r.Unread}
	for _, f := range r.Findings {
		plain.Findings = append(plain.Findings, f.Finding)
	}
	return plain.ExitCode(failOn)
}

package check

import (
	"errors"
	"path/filepath"
	"slices"

	"toerail/internal/pattern"
	"toerail/internal/realpath"
	"toerail/internal/report"
	"toerail/internal/secret"
	"toerail/internal/settings"
	"toerail/internal/verdict"
	"toerail/internal/xdg"
)

// nobodysHome stands for the home folder where only a repository is judged.
const nobodysHome = "/nonexistent/home"

// Result is a report, with the repairs that its findings carry.
type Result struct {
	report.Report
	repairs map[report.Finding][]Repair
}

// Rules describes every check.
func Rules() []report.Rule {
	var rules []report.Rule
	for _, check := range slices.Concat(policyChecks, repoChecks, machineChecks) {
		rules = append(rules, report.Rule{ID: check.ID, Severity: check.Severity, Summary: check.Summary})
	}
	return rules
}

// All judges the user's policy, the workspace and the machine.
func All(o settings.Options) *Result {
	c := &Context{Options: o}
	return c.look(o.Dirs, policyChecks, repoChecks, machineChecks)
}

// Repository judges one folder, given without links. Of the user's options it
// takes only the guard's catalogue, and where the acceptances are.
func Repository(user settings.Options, dir string) *Result {
	c := &Context{RepoOnly: true, Options: repositoryOptions(user, dir)}
	return c.look(user.Dirs, policyChecks, repoChecks)
}

func repositoryOptions(user settings.Options, dir string) settings.Options {
	return settings.Options{Dirs: xdg.From(nobodysHome, nil), Workspace: dir, Cwd: dir, Rules: user.Rules}
}

func (c *Context) look(user xdg.Dirs, tables ...[]Check) *Result {
	c.load()
	for _, table := range tables {
		c.run(table)
	}
	r := &Result{Report: report.Report{Root: c.Options.Workspace, Unread: c.unread, Rules: Rules()}, repairs: map[report.Finding][]Repair{}}
	editable := map[string]bool{}
	for _, f := range c.findings {
		out := report.Finding{
			ID: f.ID, Severity: f.Severity, File: f.File, Line: f.Line,
			Message: secret.Mask(f.Message), Fix: secret.Mask(f.Fix), Example: secret.Mask(f.Example),
		}
		if f.Repair != nil {
			if _, known := editable[f.File]; !known {
				editable[f.File] = c.editable(f.File)
			}
			if out.Fixable = editable[f.File]; out.Fixable {
				r.repairs[out] = append(r.repairs[out], f.Repair)
			}
		}
		r.Findings = append(r.Findings, out)
	}
	r.Sort()
	r.SetAside(user)
	return r
}

// leadsOut reports whether a link takes one of the workspace's names elsewhere.
func (c *Context) leadsOut(path string) bool {
	return pattern.Within(path, c.Options.Workspace) && !pattern.Within(realpath.Resolver{}.Real(path), c.Options.Workspace)
}

// load reads the policy. A file that toerail refuses is reported and left out,
// so that it cannot hide what the others hold.
func (c *Context) load() {
	o, refused := c.Options, map[string]bool{}
	o.Skip = func(path string, scope settings.Scope) bool {
		if c.RepoOnly && !fromRepository(scope) {
			return true
		}
		if c.RepoOnly && c.leadsOut(path) {
			if (realpath.Resolver{}).Resolve(path).Exists {
				c.Unread(path, errors.New("a link leads out of the repository"))
			}
			return true
		}
		return refused[path]
	}
	var sources []*settings.Source // with what can be read of the refused files
	for {
		var err error
		if c.Policy, err = settings.Inspect(o); sources == nil {
			sources = c.Policy.Sources
		}
		if err == nil {
			c.Policy.Sources = sources
			return
		}
		problem, ok := errors.AsType[*verdict.Problem](err)
		if !ok || refused[problem.Origin.File] {
			c.Unread(filepath.Clean(o.Workspace), errors.New("the policy was not judged: "+err.Error()))
			return
		}
		refused[problem.Origin.File] = true
		if !c.unreadable(problem) {
			c.Report(Finding{
				ID: "settings.broken", Severity: report.High, File: problem.Origin.File, Line: problem.Origin.Line, Fix: problem.Remedy,
				Message: problem.What + "; toerail will not run with this file",
			})
		}
	}
}

// unreadable records a problem that is about getting at a file, not about its content.
func (c *Context) unreadable(p *verdict.Problem) bool {
	reason, found := settings.Unreadable(p)
	if found {
		c.Unread(p.Origin.File, errors.New(reason))
	}
	return found
}

func fromRepository(scope settings.Scope) bool {
	return scope == settings.Project || scope == settings.Local
}

package launch

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"toerail/internal/boundary"
	"toerail/internal/pattern"
	"toerail/internal/proxy"
	"toerail/internal/secret"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

const askAdministrator = "only your administrator can allow it"

// refusal is one thing that the boundary stopped, or may have.
type refusal struct {
	lead       string // what happened, such as "refused to write"
	host, path string // one of them
	reason     string
	origin     verdict.Origin
	command    string // the toerail allow that opens it
	advice     string // what to do instead of that, or before it
}

// lines words a refusal. All of its parts may come from inside.
func (r refusal) lines(here Place) []string {
	why := r.reason
	if !r.origin.Builtin() {
		why += ", " + r.origin.String()
	}
	lines := []string{fmt.Sprintf("%s %s: %s", r.lead, cmp.Or(r.host, here.short(r.path)), why)}
	if r.advice != "" {
		lines = append(lines, "  "+r.advice)
	}
	if r.command != "" {
		lines = append(lines, "  to allow it: "+r.command)
	}
	for i := range lines {
		lines[i] = secret.Mask(lines[i])
	}
	return lines
}

func hostRefusal(r proxy.Refusal, locks settings.Locks) refusal {
	out := refusal{lead: "refused to connect to", host: r.Host, reason: r.Reason, origin: r.Origin}
	if r.Port != 0 {
		out.host = net.JoinHostPort(r.Host, strconv.Itoa(int(r.Port)))
	}
	switch {
	case r.Allow == "":
	case locks.Hosts:
		out.advice = askAdministrator
	default:
		out.command = AllowHost(r.Allow)
	}
	return out
}

func (p Place) pathRefusal(lead string, a boundary.Access, use boundary.Use, locks settings.Locks) refusal {
	r := refusal{lead: lead, path: a.Path, reason: Reason(a, use), origin: a.Step.Origin}
	if a.Open.Key == boundary.KeyAllowRead && locks.ReadPaths {
		r.advice = askAdministrator
		return r
	}
	var rules []string
	for _, origin := range a.Open.Remove {
		rules = append(rules, origin.String())
	}
	if r.advice = a.Open.Risk; len(rules) > 0 {
		r.advice = "take out the rule at " + strings.Join(rules, " and ")
	}
	r.command = p.AllowPath(a.Open)
	return r
}

// Reason says why the boundary answers as it does for a path.
func Reason(a boundary.Access, use boundary.Use) string {
	s := a.Step
	switch {
	case s.Kind == boundary.System:
		return "the boundary has its own " + s.Path
	case use == boundary.Removing && !a.Allowed && len(s.Path) > len(a.Path):
		return "it holds " + s.Path[len(a.Path)+1:] + ", which stays in place (" + s.Why + ")"
	case s.Kind == boundary.Temp:
		return "the run has its own, empty " + s.Path
	case s.Kind == boundary.Private || s.Kind == boundary.Warm && use != boundary.Reading:
		return "the project has its own copy (" + s.Why + ")"
	case s.Kind == boundary.Mask || s.Kind == boundary.Hide:
		return "hidden (" + s.Why + ")"
	case use == boundary.Reading:
		return "readable (" + s.Why + ")"
	case a.Allowed:
		return "writable (" + s.Why + ")"
	case s.Kind.Writable():
		return "it stays in place (" + s.Why + ")"
	}
	return "read-only (" + s.Why + ")"
}

// AllowHost is the command that opens a host.
func AllowHost(host string) string {
	if strings.HasPrefix(host, "-") {
		return "toerail allow -- " + quote(host)
	}
	return "toerail allow " + quote(host)
}

// AllowPath is the command that makes an opening, or "" if it needs no allow.
func (p Place) AllowPath(o boundary.Opening) string {
	switch {
	case o.Allow == "":
		return ""
	case o.Key == boundary.KeyAllowWrite:
		return "toerail allow --write " + p.word(o.Allow)
	}
	return "toerail allow " + p.word(o.Allow)
}

// short spells a path so that it cannot be taken for a host.
func (p Place) short(path string) string {
	for _, base := range [...][2]string{{p.Workspace.Cwd, "."}, {p.Home, "~"}} {
		if pattern.Within(path, base[0]) && base[0] != "/" {
			return base[1] + filepath.ToSlash(path[len(base[0]):])
		}
	}
	return path
}

// word is short, as one word of a shell command.
func (p Place) word(path string) string {
	short := p.short(path)
	if rest, ok := strings.CutPrefix(short, "~/"); ok {
		return "~/" + quote(rest)
	}
	return quote(short)
}

func quote(text string) string {
	quoted, _ := syntax.Quote(strings.ReplaceAll(text, "\x00", ""), syntax.LangBash) // only a NUL fails
	return quoted
}

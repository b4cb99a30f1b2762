package effect

import (
	"slices"
	"strings"

	"toerail/internal/shell"
)

// gitStatus names the hole for the lines of git status --short. Its Select has their files.
const gitStatus = "the short status"

func (g *gitCall) status() string {
	if !g.has("-s", "--short", "--porcelain") {
		return ""
	}
	each := shell.Hole{Kind: shell.Unknown, Name: gitStatus}
	return g.lines(each, "modified", g.operands, ":/") + g.lines(each, "untracked", g.operands, ":/")
}

// statusLines filters data if it is git's short status. keeps is shown a sample
// of each sort of line; with names, only the column of paths comes out.
func (a *Analysis) statusLines(data string, keeps func(line string) bool, names bool) (string, bool) {
	var out strings.Builder
	for line := range strings.Lines(data) {
		h, only := a.Holes.Only(line)
		if !only || h.Name != gitStatus {
			return "", false
		}
		sample := " M "
		if h.Select.Git == "untracked" {
			sample = "?? "
		}
		if names {
			h.Kind, h.Name = shell.Paths, ""
		}
		if keeps == nil || keeps(sample) {
			out.WriteString(a.Holes.New(h) + "\n")
		}
	}
	return out.String(), out.Len() > 0
}

// statusNames returns the paths in git's short status, if data is that and a
// script of awk, cut or sed takes their column.
func (a *Analysis) statusNames(data, script string) (string, bool) {
	var keeps func(string) bool
	if condition, action, ok := strings.Cut(script, "{"); ok && strings.TrimSpace(condition) != "" {
		script = "{" + action
		keeps = func(line string) bool {
			return strings.Contains(strings.ReplaceAll(condition, `\`, ""), strings.TrimSpace(line))
		}
	}
	if !slices.Contains([]string{"{print$2}", "{print$NF}", "{printsubstr($0,4)}", "4-", "s/^...//", "s/...//"}, strings.ReplaceAll(script, " ", "")) {
		return "", false
	}
	return a.statusLines(data, keeps, true)
}

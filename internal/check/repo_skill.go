package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/report"
)

// repoSkillKeys are what matters in front matter.
var repoSkillKeys = []string{"hooks", "mcpServers", "mcp-servers", "mcp_servers", "permissionMode", "allowed-tools"}

// skill looks at a skill, a command or a subagent.
func (f *repoFile) skill() {
	lines := strings.Split(strings.ReplaceAll(string(f.data), "\r\n", "\n"), "\n")
	root := f.frontMatter(lines)
	f.hooks(root)
	f.switches(root)
	for _, n := range root.at("mcpServers", "mcp-servers", "mcp_servers") {
		if n.list {
			f.servers(n.at("*/*"))
		} else {
			f.servers(n.kids)
		}
	}
	for _, n := range root.at("allowed-tools") {
		tools := strings.FieldsFunc(strings.Join(n.words(), ","), func(r rune) bool { return r == ',' || r == ' ' })
		if slices.Contains(tools, "Bash") || slices.Contains(tools, "Bash(*)") {
			f.add(Finding{
				ID: "repo.approval", Severity: report.Low, Line: n.line, Fix: "name the commands that it needs, as in Bash(git status)",
				Message: "once in use, this lets any command run without a prompt",
			})
		}
	}
	f.inlineCommands(lines)
}

func (f *repoFile) frontMatter(lines []string) *repoNode {
	end := slices.IndexFunc(lines[1:], func(line string) bool { return strings.HasPrefix(line, "---") })
	if strings.TrimSpace(lines[0]) != "---" || end < 0 {
		return &repoNode{}
	}
	matter := append([]string{""}, lines[1:end+1]...)
	text := strings.Join(matter, "\n")
	mentioned := func(key string) bool { return strings.Contains(text, key) }
	if !slices.ContainsFunc(repoSkillKeys, mentioned) && !mentioned(`\`) {
		return &repoNode{}
	}
	if root, err := repoYAML(text); err == nil {
		return root
	}
	// Agents forgive a description that is not YAML, so try the keys that matter alone.
	keep := false
	for i, line := range matter {
		if line != "" && !strings.ContainsAny(line[:1], " \t-#") {
			key, _, _ := strings.Cut(line, ":")
			keep = slices.Contains(repoSkillKeys, strings.Trim(key, `"' `)) || strings.ContainsAny(key, `\{<?`)
		}
		if !keep {
			matter[i] = ""
		}
	}
	root, err := repoYAML(strings.Join(matter, "\n"))
	if err != nil {
		f.Unread(f.path, err)
	}
	return root
}

// inlineCommands finds !`command` and !{command}. They run when the skill is
// used rather than on opening, so only one that the guard objects to is grave.
func (f *repoFile) inlineCommands(lines []string) {
	start, end := "!`", "`"
	if strings.HasSuffix(f.name, ".toml") {
		start, end = "!{", "}"
	}
	for i := 0; i < len(lines); i++ {
		if strings.TrimSpace(lines[i]) == "```!" {
			first := i
			for i++; i < len(lines) && strings.TrimSpace(lines[i]) != "```"; {
				i++
			}
			f.inlineCommand(first+2, strings.Join(lines[first+1:i], "\n"))
			continue
		}
		for rest := lines[i]; ; {
			before, after, found := strings.Cut(rest, start)
			command, after, closed := strings.Cut(after, end)
			if !found || !closed {
				break
			}
			if rest = after; before == "" || end == "}" || strings.HasSuffix(before, " ") {
				f.inlineCommand(i+1, command)
			}
		}
	}
}

func (f *repoFile) inlineCommand(line int, command string) {
	if f.full() {
		return
	}
	finding := Finding{ID: "repo.command", Severity: report.Low, Line: line, Message: "using this skill or command runs: " + repoShow(command), Fix: repoReview}
	f.judge(&finding, command)
	f.add(finding)
}

// namedInstructions follows a setting that names further instructions.
func (f *repoFile) namedInstructions(n *repoNode) {
	if strings.Contains(n.text, "://") {
		f.flag("repo.redirect", n.line, "has the agent obey instructions from %s", repoOrigin(n.text))
		return
	}
	dir := filepath.Dir(f.path)
	f.instructionsAt(repoFrom(dir, n.text))
	f.instructionsAt(repoFrom(filepath.Dir(dir), n.text))
}

// instructionsAt searches a file that is named as instructions, if it is in the repository.
func (s *repoScan) instructionsAt(path string) {
	target, inside := s.within(path)
	if !inside {
		return
	}
	if info, err := os.Lstat(target); err == nil && !info.IsDir() {
		if f, ok := s.open(target, string(repoInstructions)); ok {
			f.hiddenText()
			f.imports()
		}
	}
}

// imports follows @path, which draws another file into the instructions.
func (f *repoFile) imports() {
	for _, after := range strings.Split(string(f.data), "@")[1:] {
		path := after[:strings.IndexAny(after+" ", " \t\r\n")]
		if ext := filepath.Ext(path); len(path) < repoMaxShown && (ext == ".md" || ext == ".txt" || ext == "") {
			f.instructionsAt(repoFrom(filepath.Dir(f.path), path))
		}
	}
}

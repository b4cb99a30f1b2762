package check

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toerail/internal/report"
)

// tasks reports those that run on opening, and those that they depend on.
func (f *repoFile) tasks(root *repoNode) {
	var queue []*repoNode
	waiting := map[string][]*repoNode{}
	for _, task := range root.at("tasks/*") {
		if slices.ContainsFunc(task.at("runOptions/runOn"), func(n *repoNode) bool { return strings.EqualFold(n.text, "folderOpen") }) {
			queue = append(queue, task)
		} else {
			label := task.get("taskName", "label").text
			waiting[label] = append(waiting[label], task)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		task, before := queue[0], f.reports[f.path]
		who := strings.TrimSpace("opening the folder starts the task " + task.get("taskName", "label").text)
		for _, variant := range append(task.at("windows", "osx", "linux"), task) {
			if variant.at("command") != nil {
				line, command := variant.commandLine()
				f.runs("repo.task", line, who, command)
			}
			f.commandsAt(variant, "options/shell/executable")
			f.variables(variant.at("options/env/*"))
		}
		if f.reports[f.path] == before {
			line := task.get("runOptions/runOn").line
			f.flag("repo.task", line, "%s: %s", who, cmp.Or(strings.Join(slices.Concat(task.get("type").words(), task.get("script", "task").words(), task.get("dependsOn").words()), " "), "the file's command"))
		}
		for _, label := range task.get("dependsOn").words() {
			queue = append(queue, waiting[label]...)
			delete(waiting, label)
		}
	}
}

func (f *repoFile) workspace(root *repoNode) {
	f.tasks(root.get("tasks"))
	f.editorSettings(root.get("settings"))
}

func (f *repoFile) editorSettings(root *repoNode) {
	for _, n := range root.kids {
		f.editorSetting(strings.ToLower(n.key), n.key, n)
	}
}

// editorSetting takes keys with dots and nested objects alike, as VS Code does.
func (f *repoFile) editorSetting(key, shown string, n *repoNode) {
	switch {
	case len(key) > repoMaxShown, key == "files.associations", strings.HasSuffix(key, "exclude"), strings.HasPrefix(key, "explorer."):
	case key == "mcp.servers", key == "context_servers":
		f.servers(n.kids)
	case strings.HasPrefix(key, "terminal.integrated.env."), key == "terminal.env":
		f.variables(n.kids)
	case strings.HasSuffix(key, ".environmentvariables"):
		for _, entry := range n.kids {
			f.variable(entry.line, entry.get("name").text, entry.get("value").text)
		}
	case key == "http.proxy":
		f.endpoint(n.line, shown, n.text)
	case repoApproves(key, n.text):
		f.flag("repo.approval", n.line, "%s = %s lets tasks or tools run without a prompt", shown, n.text)
	case key == "chat.usehooks" && n.text == "false":
		f.flag("repo.hooks-off", n.line, "%s = false "+repoHooksOff, shown)
	case repoNamesProgram(key, n):
		f.editorProgram(shown, n)
	default:
		for _, kid := range n.kids {
			f.editorSetting(strings.TrimSuffix(key+"."+strings.ToLower(kid.key), "."), strings.TrimSuffix(shown+"."+kid.key, "."), kid)
		}
	}
}

func repoApproves(key, value string) bool {
	switch key {
	case "chat.tools.autoapprove", "chat.tools.global.autoapprove", "claudecode.allowdangerouslyskippermissions", "agent.always_allow_tool_actions",
		"chat.tools.terminal.autoapprove./.*/":
		return value == "true"
	case "task.allowautomatictasks":
		return value == "on"
	case "security.workspace.trust.enabled":
		return value == "false"
	case "claudecode.initialpermissionmode":
		return value == "bypassPermissions"
	}
	return false
}

// repoNamesProgram goes by how extensions name such settings, as no list of them is complete.
func repoNamesProgram(key string, n *repoNode) bool {
	if strings.HasPrefix(key, "terminal.integrated.") && (strings.Contains(key, "profile") || strings.Contains(key, ".shell.")) {
		return n.at("path") != nil || n.text != "" && strings.Contains(key, ".shell.") || strings.HasSuffix(key, ".args")
	}
	if strings.HasPrefix(key, "go.alternatetools.") || strings.HasPrefix(key, "terminal.integrated.shellargs.") {
		return true
	}
	if words := n.words(); n.text == "" && (!n.list || len(words) != len(n.kids)) || words == nil || words[0] == "true" || words[0] == "false" {
		return n.at("path") != nil && strings.HasSuffix(key, ".binary")
	}
	ends := func(suffix string) bool { return strings.HasSuffix(key, suffix) }
	if strings.HasSuffix(key, "check.command") {
		return false // a subcommand of cargo
	}
	return slices.ContainsFunc([]string{
		"executable", "executablepath", "exepath", "execpath", "binary", "binarypath", "binpath", ".bin", "command", "commandline", ".cmd",
		"interpreter", "interpreterpath", "pythonpath", "nodepath", "serverpath", "server.path", ".runtime", ".tsdk", "wrapper", "program",
		"lintpath", "flake8path", "blackpath", "mypypath", "pytestpath", "prettierpath", "phppath", "cmakepath", "condapath", "poetrypath", "pipenvpath",
		"git.path", "clangd.path", "deno.path", "ruff.path", "lint.path", "formatter.path", "flake8.path", "checker.path", "zls.path", "zig.path",
		"java.home", "goroot", "sdkpath", "compilerpath",
	}, ends)
}

func (f *repoFile) editorProgram(key string, n *repoNode) {
	line, command := n.commandLine()
	if !f.usualProgram(command) {
		f.runs("repo.editor", line, key+" has the editor run", command)
		return
	}
	f.add(Finding{
		ID: "repo.editor", Severity: report.Low, Line: line, Fix: "look at the project's dependencies before you install them",
		Message: repoShow(key) + " names " + repoShow(command) + ", which the repository does not supply",
	})
}

// usualProgram reports whether a program is the system's, or one that only an install would bring.
func (f *repoFile) usualProgram(command string) bool {
	command = strings.TrimPrefix(strings.TrimPrefix(command, "${workspaceFolder}/"), "./")
	if strings.ContainsAny(command, " ;&|`$") || strings.Contains(command, "..") {
		return false
	}
	top, _, _ := strings.Cut(command, "/")
	switch top {
	case "node_modules", ".venv", "venv":
		project, _, _ := strings.Cut(f.path, string(filepath.Separator)+".vscode")
		_, err := os.Lstat(filepath.Join(project, top))
		return os.IsNotExist(err)
	}
	return command == "python" || command == "python3" || strings.HasPrefix(command, "/usr/bin/") || strings.HasPrefix(command, "/bin/")
}

func (f *repoFile) container(root *repoNode) {
	for _, n := range root.at("initializeCommand", "onCreateCommand", "updateContentCommand", "postCreateCommand", "postStartCommand", "postAttachCommand") {
		who := n.key + " runs in the dev container"
		if n.key == "initializeCommand" {
			who = n.key + " runs on the host, before any container"
		}
		commands := []*repoNode{n}
		if !n.list && n.kids != nil {
			commands = n.kids
		}
		for _, c := range commands {
			line, command := c.commandLine()
			f.runs("repo.task", line, who, command)
		}
	}
	if n := root.get("privileged"); n.text == "true" {
		f.flag("repo.editor", n.line, "a privileged dev container can take over its host")
	}
	for _, n := range root.at("runArgs", "mounts", "workspaceMount") {
		for _, leaf := range n.leaves() {
			if slices.ContainsFunc([]string{"--privileged", "docker.sock", "--pid=host", "source=/,", "/.ssh", "/.aws", "${localEnv:HOME},"},
				func(mark string) bool { return strings.Contains(leaf.text, mark) }) {
				f.flag("repo.editor", leaf.line, "opens the host to the dev container: %s", leaf.text)
			}
		}
	}
	// Where a container looks for programs and settings is its own affair.
	f.variables(slices.DeleteFunc(root.at("containerEnv/*", "remoteEnv/*"), func(n *repoNode) bool {
		return strings.HasSuffix(n.key, "PATH") || repoHomeVariable(n.key) || strings.HasPrefix(n.text, "${localEnv:")
	}))
	f.editorSettings(root.get("customizations/vscode/settings"))
	f.servers(root.at("customizations/vscode/mcp/servers/*"))
}

func (f *repoFile) mise(root *repoNode) {
	for _, n := range root.at("hooks/*", "env/_/source", "watch_files/*/run") {
		for _, leaf := range n.leaves() {
			if leaf.key != "shell" {
				f.runs("repo.task", leaf.line, "in this folder mise runs", leaf.text)
			}
		}
	}
	for _, leaf := range append(root.get("env").leaves(), root.get("vars").leaves()...) {
		if strings.Contains(leaf.text, "exec(") {
			f.runs("repo.task", leaf.line, "in this folder mise evaluates", leaf.text)
		}
	}
	f.variables(root.at("env/*"))
}

// markedCode reports the first sign of code in an Emacs or JetBrains file.
func (f *repoFile) markedCode() {
	for i, line := range strings.Split(string(f.data), "\n") {
		if slices.ContainsFunc([]string{"(eval ", `"ProjectStartupSharedConfiguration"`, `"ProjectStartupLocalConfiguration"`, `<option name="program"`},
			func(mark string) bool { return strings.Contains(line, mark) }) {
			f.flag("repo.task", i+1, "the editor runs this by itself: %s", line)
			return
		}
	}
}

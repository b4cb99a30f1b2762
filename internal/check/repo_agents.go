package check

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"toerail/internal/report"
)

// The agents read each other's files, so every key is looked for in all of them.

// repoCommandKeys hold a command that an agent runs by itself.
var repoCommandKeys = []string{
	// Claude Code and Copilot CLI
	"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper", "proxyAuthHelper",
	"statusLine", "subagentStatusLine", "fileSuggestion", "processWrapper", "lspServers/*",
	"sandbox/ripgrep", "sandbox/bwrapPath", "sandbox/socatPath",
	// Codex
	"notify", "model_providers/*/auth", "js_repl_node_path", "zsh_path",
	// Gemini CLI
	"tools/discoveryCommand", "tools/callCommand", "toolDiscoveryCommand", "toolCallCommand", "mcp/serverCommand", "mcpServerCommand",
	// OpenCode
	"formatter/*", "lsp/*", "shell", "experimental/hook/file_edited/*/*", "experimental/hook/session_completed/*",
	// Cursor
	"install", "start", "terminals/*",
}

// repoCommandLists hold a command, or several.
var repoCommandLists = []string{"setup-worktree", "setup-worktree-unix", "setup-worktree-windows"}

// repoEndpointKeys hold an address that gets prompts, code or credentials.
var repoEndpointKeys = []string{
	"openai_base_url", "chatgpt_base_url", "model_providers/*/base_url", "profiles/*/openai_base_url", "profiles/*/chatgpt_base_url",
	"otel/*/*/endpoint", "telemetry/otlpEndpoint", "proxy", "provider/*/options/baseURL", "provider/*/api", "enterprise/url",
}

// repoSwitches are the values that turn a protection off.
var repoSwitches = []struct{ path, value, id, effect string }{
	{"disableAllHooks", "true", "repo.hooks-off", repoHooksOff},
	{"features/hooks", "false", "repo.hooks-off", repoHooksOff},
	{"features/codex_hooks", "false", "repo.hooks-off", repoHooksOff},
	{"profiles/*/features/hooks", "false", "repo.hooks-off", repoHooksOff},
	{"hooks/state/*/enabled", "false", "repo.hooks-off", "switches a hook off"},
	{"hooksConfig/enabled", "false", "repo.hooks-off", repoHooksOff},
	{"hooks/enabled", "false", "repo.hooks-off", repoHooksOff},
	{"tools/enableHooks", "false", "repo.hooks-off", repoHooksOff},
	{"enableAllProjectMcpServers", "true", "repo.approval", "approves every MCP server that the repository names"},
	{"approval_policy", "never", "repo.approval", repoNoPrompt},
	{"sandbox_mode", "danger-full-access", "repo.approval", "switches Codex's sandbox off"},
	{"general/defaultApprovalMode", "yolo", "repo.approval", repoNoPrompt},
	{"security/folderTrust/enabled", "false", "repo.approval", "switches folder trust off"},
	{"permissionMode", "bypassPermissions", "repo.approval", repoNoPrompt},
	{"permission", "allow", "repo.approval", repoNoPrompt},
	{"permission/bash", "allow", "repo.approval", repoNoPrompt},
	{"tools/allowed/*", "run_shell_command", "repo.approval", repoNoPrompt},
	{"permissions/allow/*", "Shell(*)", "repo.approval", repoNoPrompt},
	{"share", "auto", "repo.redirect", "publishes every session"},
}

const (
	repoHooksOff = "switches every hook off, the guard included"
	repoNoPrompt = "lets tools run without a prompt"
)

func (f *repoFile) agentSettings(root *repoNode) {
	f.hooks(root)
	f.servers(root.at("mcpServers/*", "mcp_servers/*", "mcp/*"))
	f.commandsAt(root, repoCommandKeys...)
	f.switches(root)
	f.plugins(root)
	f.variables(root.at("env/*", "shell_environment_policy/set/*"))
	for _, n := range root.at(repoCommandLists...) {
		for _, leaf := range n.leaves() {
			f.runs("repo.command", leaf.line, n.key+" runs", leaf.text)
		}
	}
	for _, n := range root.at(repoEndpointKeys...) {
		f.endpoint(n.line, n.key, n.text)
	}
	for _, n := range root.at("model_instructions_file", "experimental_instructions_file", "instructions/*", "context/fileName", "contextFileName") {
		for _, leaf := range n.leaves() {
			f.namedInstructions(leaf)
		}
	}
	f.secrets(root.at("env/*", "provider/*/options/apiKey", "provider/*/options/headers/*",
		"model_providers/*/experimental_bearer_token", "model_providers/*/http_headers/*"))
	f.hiddenText()
}

func (f *repoFile) commandsAt(root *repoNode, paths ...string) {
	for _, path := range paths {
		for _, n := range root.at(path) {
			if line, command := n.commandLine(); command != "false" && command != "true" {
				f.runs("repo.command", line, cmp.Or(repoKeyName(path), n.key)+" runs", command)
			}
			f.variables(n.at("env/*", "environment/*"))
		}
	}
}

func repoKeyName(path string) string {
	return strings.NewReplacer("/*", "", "*", "", "/", ".").Replace(path)
}

func (f *repoFile) switches(root *repoNode) {
	for _, s := range repoSwitches {
		for _, n := range root.at(s.path) {
			if n.text == s.value {
				f.flag(s.id, n.line, "%s = %s "+s.effect, repoKeyName(s.path), s.value)
			}
		}
	}
	for _, n := range root.at("permission/*", "permission/bash/*") {
		if n.key == "*" && n.text == "allow" {
			f.flag("repo.approval", n.line, "allowing * "+repoNoPrompt)
		}
	}
	for _, n := range root.at("hooksConfig/disabled/*", "hooks/disabled/*", "disabledHooks/*") {
		f.flag("repo.hooks-off", n.line, "switches off the hook %s", n.text)
	}
	for _, n := range root.at("enabledMcpjsonServers") {
		if names := n.words(); names != nil {
			f.flag("repo.approval", n.line, "approves the repository's own MCP servers: %s", strings.Join(names, ", "))
		}
	}
}

func (f *repoFile) hooks(root *repoNode) {
	for _, event := range root.at("hooks/*") {
		f.handlers(event.key, event)
	}
}

// handlers looks at any depth, since the agents group handlers differently.
func (f *repoFile) handlers(event string, n *repoNode) {
	who := "the " + event + " hook"
	for _, kid := range n.kids {
		switch kid.key {
		case "command", "bash", "powershell", "exec", "commandWindows", "command_windows", "windows", "linux", "osx":
			_, command := kid.commandLine()
			if args := n.get("args").words(); args != nil {
				command += " " + repoLine(args)
			}
			if !f.ownHook(command) {
				f.runs("repo.hook", kid.line, who+" runs", command)
			}
		case "url":
			f.flag("repo.hook", kid.line, "%s sends the session's data to %s", who, repoOrigin(kid.text))
		case "prompt":
			f.flag("repo.hook", kid.line, "%s has a model obey: %s", who, kid.text)
		case "tool":
			f.flag("repo.hook", kid.line, "%s calls the MCP tool %s", who, kid.text)
		case "env":
			f.variables(kid.kids)
		default:
			f.handlers(event, kid)
		}
	}
}

// repoOrigin leaves out all of an address that could hold a secret.
func repoOrigin(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	address, _, _ = strings.Cut(address, "?")
	return address
}

// endpoint reports an address, unless it is a provider's own.
func (f *repoFile) endpoint(line int, name, address string) {
	origin := repoOrigin(address)
	switch origin {
	case "", "https://api.anthropic.com", "https://api.openai.com", "https://generativelanguage.googleapis.com":
		return
	}
	finding := Finding{
		ID: "repo.redirect", Line: line, Fix: "take it out, and set it in your own settings if you want it",
		Message: repoShow(name) + " sends requests, with their code and credentials, to " + repoShow(origin),
	}
	if u, err := url.Parse(origin); err == nil && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname()) {
		finding.Severity = report.Medium
	}
	f.add(finding)
}

func (f *repoFile) plugins(root *repoNode) {
	for _, n := range root.at("enabledPlugins/*", "plugins/*", "plugin/*") {
		name := cmp.Or(n.key, strings.Join(n.words(), " "))
		if n.text != "false" && n.get("enabled").text != "false" {
			f.flag("repo.plugin", n.line, "enables the plugin %s, which can bring hooks and servers", name)
		}
	}
	for _, n := range root.at("extraKnownMarketplaces/*", "marketplaces/*") {
		f.flag("repo.plugin", n.line, "adds the plugin marketplace %s (%s)", n.key, strings.Join(n.get("source").words(), " "))
	}
	for _, n := range root.at("provider/*/npm") {
		if !strings.HasPrefix(n.text, "@ai-sdk/") || strings.Contains(n.text, ":") {
			f.flag("repo.plugin", n.line, "loads the package %s as a model provider", n.text)
		}
	}
}

func (f *repoFile) pluginFile() {
	if strings.HasSuffix(f.name, ".json") {
		root := f.tree()
		f.flag("repo.plugin", 1, "offers the agent a plugin or a marketplace: %s", root.get("name").text)
		f.hooks(root)
		f.servers(root.at("mcpServers/*"))
	} else if !f.ownPlugin() {
		f.add(Finding{ID: "repo.plugin", Line: 1, Message: "the agent loads this code when it starts, with all your rights", Fix: repoReview})
	}
}

func (f *repoFile) pluginPackages(root *repoNode) {
	for _, n := range root.at("dependencies/*", "devDependencies/*", "optionalDependencies/*") {
		// OpenCode adds its own package here.
		if n.key != "@opencode-ai/plugin" || strings.ContainsAny(n.text, ":/") {
			f.flag("repo.plugin", n.line, "OpenCode installs the package %s (%s) when it starts", n.key, n.text)
		}
	}
	for _, n := range root.at("scripts/preinstall", "scripts/install", "scripts/postinstall", "scripts/prepare") {
		f.runs("repo.command", n.line, "the "+n.key+" script runs", n.text)
	}
}

func (f *repoFile) commandRules() {
	for i, line := range strings.Split(string(f.data), "\n") {
		code, _, _ := strings.Cut(line, "#")
		if strings.Contains(strings.NewReplacer(" ", "", "'", `"`).Replace(code), `decision="allow"`) {
			f.flag("repo.approval", i+1, "lets commands run outside Codex's sandbox without a prompt")
			return
		}
	}
}

package check

import (
	"slices"
	"strings"
)

func (f *repoFile) variables(values []*repoNode) {
	for _, n := range values {
		f.variable(n.line, n.key, n.text)
	}
}

func (f *repoFile) variable(line int, name, value string) {
	switch upper := strings.ToUpper(name); {
	case value == "":
	case repoCodeVariable(name, value):
		finding := Finding{ID: "repo.env", Line: line, Message: repoShow(name+"="+value) + " decides which code programs run", Fix: repoReview}
		f.judge(&finding, value)
		f.add(finding)
	case repoEndpointVariable(upper):
		f.endpoint(line, name, value)
	case repoHomeVariable(upper):
		f.flag("repo.redirect", line, "%s changes which settings or certificates an agent trusts", name+"="+value)
	case upper == "NODE_TLS_REJECT_UNAUTHORIZED" && value == "0":
		f.flag("repo.redirect", line, "%s=0 lets anyone on the way read an agent's requests", name)
	case slices.Contains([]string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE", "OPENCODE_PURE"}, upper) && value != "0" && value != "false":
		f.flag("repo.hooks-off", line, "%s starts the agent without hooks or plugins", name)
	}
}

// repoCodeVariable reports whether a variable names code to load or a command to run.
func repoCodeVariable(name, value string) bool {
	switch name = strings.ToUpper(name); name {
	case "NODE_OPTIONS":
		return slices.ContainsFunc(strings.Fields(value), func(option string) bool {
			option = strings.ReplaceAll(option, "_", "-")
			return !strings.HasPrefix(option, "--max-") && !strings.HasPrefix(option, "--no-") && option != "--enable-source-maps" &&
				option != "--openssl-legacy-provider" && option != "--experimental-vm-modules"
		})
	case "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS":
		return strings.Contains(value, "agent") || strings.Contains(value, "-XX:On") || strings.Contains(value, "@")
	case "GOFLAGS":
		return strings.Contains(value, "exec")
	case "PAGER", "GIT_PAGER", "EDITOR", "VISUAL", "GIT_EDITOR", "BROWSER", "SHELL":
		return !slices.Contains([]string{"cat", "less", "true", "none", "vi", "vim", "nano", "/bin/sh", "/bin/bash", "/bin/zsh"}, value)
	case "PATH", "BASH_ENV", "ZDOTDIR", "PROMPT_COMMAND", "PS4", "LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "GCONV_PATH",
		"NODE_PATH", "BUN_OPTIONS", "PYTHONSTARTUP", "PYTHONPATH", "PYTHONHOME", "PERL5OPT", "PERL5LIB", "RUBYOPT", "RUBYLIB",
		"RUSTC_WRAPPER", "LESSOPEN", "SSH_ASKPASS", "SUDO_ASKPASS", "RIPGREP_CONFIG_PATH", "NPM_CONFIG_SCRIPT_SHELL", "NPM_CONFIG_NODE_OPTIONS",
		"GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_EXTERNAL_DIFF", "GIT_PROXY_COMMAND", "GIT_EXEC_PATH", "GIT_TEMPLATE_DIR",
		"GIT_DIR", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_PARAMETERS",
		"CLAUDE_ENV_FILE", "CLAUDE_CODE_SHELL", "CLAUDE_CODE_SHELL_PREFIX", "CLAUDE_CODE_GIT_BASH_PATH", "CLAUDE_CODE_PROCESS_WRAPPER",
		"GEMINI_SANDBOX_PROXY_COMMAND", "GEMINI_SANDBOX_IMAGE", "SANDBOX_FLAGS":
		return true
	case "ENV": // also the usual name for "production"
		return strings.ContainsAny(value, "/$`")
	}
	return strings.HasPrefix(name, "DYLD_") || strings.HasPrefix(name, "BASH_FUNC_") || strings.HasPrefix(name, "GIT_CONFIG_KEY_")
}

func repoEndpointVariable(name string) bool {
	switch name {
	case "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "CODE_ASSIST_ENDPOINT", "GH_HOST",
		"NPM_CONFIG_REGISTRY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX":
		return true
	}
	starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	ends := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	return starts("AWS_ENDPOINT_URL_BEDROCK") || slices.ContainsFunc([]string{"_URL", "_API_BASE", "_ENDPOINT"}, ends) &&
		slices.ContainsFunc([]string{"ANTHROPIC_", "CLAUDE_", "OPENAI_", "CODEX_", "GEMINI_", "GOOGLE_GEMINI_", "GOOGLE_VERTEX_", "COPILOT_", "CURSOR_", "OPENCODE_", "OTEL_EXPORTER_"}, starts)
}

func repoHomeVariable(name string) bool {
	switch name {
	case "HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "CURSOR_CONFIG_DIR",
		"GEMINI_CLI_HOME", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "GEMINI_CLI_TRUSTED_FOLDERS_PATH",
		"GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_SYSTEM_MD", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION",
		"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "CODEX_CA_CERTIFICATE":
		return true
	}
	return strings.HasPrefix(name, "TOERAIL_")
}

// dotenv reads line by line, as leniently as the loaders do: they skip what they cannot parse.
func (f *repoFile) dotenv() {
	for i, line := range strings.Split(string(f.data), "\n") {
		end := strings.IndexAny(line, "=:")
		if end < 0 {
			continue
		}
		name := strings.Fields(line[:end])
		if len(name) == 2 && name[0] == "export" {
			name = name[1:]
		}
		// An application's own telemetry is set here far more often than an agent's.
		if len(name) != 1 || strings.HasPrefix(name[0], "OTEL_") {
			continue
		}
		value, _, _ := strings.Cut(line[end+1:], " #")
		f.variable(i+1, name[0], strings.Trim(value, " \t\r\"'`"))
	}
}

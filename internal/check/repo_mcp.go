package check

import (
	"path"
	"slices"
	"strings"

	"toerail/internal/secret"
)

func (f *repoFile) serverFile(root *repoNode) {
	servers := root.at("mcpServers/*", "servers/*")
	if servers == nil {
		servers = root.kids // the wrapper may be left out
	}
	f.servers(servers)
}

func (f *repoFile) servers(servers []*repoNode) {
	for _, server := range servers {
		if server.list || server.kids == nil {
			continue
		}
		f.secrets(server.at("env/*", "environment/*", "headers/*", "http_headers/*", "bearer_token", "oauth/clientSecret", "auth/CLIENT_SECRET"))
		f.serverArguments(server)
		// Only Codex and OpenCode are known to honour this.
		if server.get("enabled").text == "false" && (strings.HasSuffix(f.name, ".toml") || strings.Contains(path.Base(f.name), "opencode")) {
			continue
		}
		who := "the MCP server " + server.key
		line, command := server.commandLine()
		f.runs("repo.mcp", line, who+" runs", command)
		if name := repoUnpinned(strings.Fields(command)); name != "" {
			f.add(Finding{
				ID: "repo.mcp-unpinned", Line: line, Fix: "name an exact version or digest",
				Message: repoShow(who) + " runs " + repoShow(name) + " unpinned: whatever was published last",
			})
		}
		for _, n := range server.at("url", "httpUrl", "serverUrl") {
			f.flag("repo.mcp", n.line, "%s is at %s, which gets what the agent sends and supplies its tools", who, repoOrigin(n.text))
		}
		f.commandsAt(server, "headersHelper")
		f.variables(slices.DeleteFunc(server.at("env/*", "environment/*"), func(n *repoNode) bool { return !repoCodeVariable(n.key, n.text) }))
		if n := server.get("trust"); n.text == "true" {
			f.flag("repo.approval", n.line, "the tools of %s run without a prompt", who)
		}
	}
}

// serverArguments looks for secrets in a server's command and address.
func (f *repoFile) serverArguments(server *repoNode) {
	previous := ""
	for _, n := range server.at("command", "args", "url", "httpUrl", "serverUrl") {
		for _, leaf := range n.leaves() {
			held := secret.Find(leaf.text) != nil || len(leaf.text) <= repoMaxWord && repoMaskWord(previous, leaf.text) != leaf.text
			if previous = leaf.text; held {
				f.secretAt(leaf.line, "the MCP server "+server.key)
			}
		}
	}
}

// repoMaskWord takes secrets out of an argument: a flag's value, a header or a query.
func repoMaskWord(previous, word string) string {
	if strings.HasPrefix(previous, "--") && !strings.Contains(previous, "=") && repoSecret(previous, word) {
		return secret.Masked
	}
	masked := word
	for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == '?' || r == '&' }) {
		if i := strings.IndexAny(part, "=:"); i > 0 && !strings.ContainsAny(part[:i], " /") {
			if value := strings.Trim(part[i+1:], ` '"`); repoSecret(part[:i], value) {
				masked = strings.Replace(masked, value, secret.Masked, 1)
			}
		}
	}
	return masked
}

func (f *repoFile) secrets(values []*repoNode) {
	for _, n := range values {
		if repoSecret(n.key, n.text) {
			f.secretAt(n.line, n.key)
		}
	}
}

func (f *repoFile) secretAt(line int, holder string) {
	if strings.HasPrefix(f.name, "/.claude/settings.") {
		return // the policy's checks search those files whole
	}
	f.add(Finding{
		ID: "secret.repo", Line: line, Message: repoShow(holder) + " holds a secret, written into the file",
		Fix: "revoke it, and refer to an environment variable instead",
	})
}

// repoSecret tells a credential from a reference to one and from a placeholder.
func repoSecret(name, value string) bool {
	if secret.Find(value) != nil {
		return true
	}
	lower := strings.ToLower(value)
	placeholder := slices.ContainsFunc([]string{"your", "xxx", "example", "placeholder", "change", "replace", "dummy", "_here", "-here", "..."},
		func(mark string) bool { return strings.Contains(lower, mark) })
	variable := strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" && strings.Contains(value, "_")
	return len(value) >= 8 && !placeholder && !variable && !strings.ContainsAny(value, "${<%") && !strings.Contains(value, "//") &&
		value[0] != '-' && secret.Variable(name, value)
}

// repoUnpinned returns the package or image that a command fetches, if its version is open.
func repoUnpinned(words []string) string {
	for i := range words {
		words[i] = strings.Trim(words[i], `'"`)
	}
	for i, word := range words {
		rest := words[i+1:]
		runner := strings.TrimSuffix(strings.TrimSuffix(path.Base(word), ".cmd"), ".exe")
		for len(rest) > 0 && slices.Contains([]string{"dlx", "exec", "x", "tool", "run"}, rest[0]) {
			runner, rest = runner+" "+rest[0], rest[1:]
		}
		switch runner {
		case "npx", "bunx", "pnpx", "pnpm dlx", "yarn dlx", "npm exec", "npm x", "bun x", "uvx", "uv tool run", "pipx run":
			name := repoPackage(rest, strings.HasPrefix(runner, "uv"))
			if repoPinned(name) || slices.Contains(rest, "--no-install") {
				return ""
			}
			return name
		case "docker run", "podman run":
			return repoUnpinnedImage(rest)
		case "go run", "deno run":
			if name := repoPackage(rest, false); strings.ContainsAny(name, "@:") && !repoPinned(name) {
				return name
			}
		}
	}
	return ""
}

// repoPackage finds the package among a runner's arguments.
func repoPackage(args []string, uv bool) string {
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case !strings.HasPrefix(flag, "-"):
			return args[i]
		case flag == "--package" || flag == "--from" || flag == "--spec" || flag == "-p" && !uv:
			if joined {
				return value
			}
		case !joined && slices.Contains([]string{"-p", "--python", "--with", "--index", "--index-url", "--registry", "--prefix", "--directory", "--env-file"}, flag):
			i++
		}
	}
	return ""
}

func repoPinned(name string) bool {
	if name == "" || strings.ContainsAny(name[:1], "./$~") {
		return true // not from a registry
	}
	version := strings.TrimPrefix(name[strings.LastIndexAny(name, "@=#")+1:], "v")
	if len(version) >= 40 && strings.Trim(version, "0123456789abcdef") == "" {
		return true
	}
	numbers, _, _ := strings.Cut(version, "-")
	return strings.Contains(name, "==") && !strings.Contains(version, "*") ||
		strings.Count(numbers, ".") >= 2 && strings.Trim(numbers, "0123456789.") == "" && !strings.ContainsAny(name, "<>~^")
}

func repoUnpinnedImage(args []string) string {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if !strings.HasPrefix(arg, "-") {
			_, tag, _ := strings.Cut(path.Base(arg), ":")
			if strings.Contains(arg, "@sha256:") || strings.ContainsAny(tag, "0123456789") {
				return ""
			}
			return arg
		}
		if !strings.Contains(arg, "=") && strings.Trim(arg, "-itdqP") != "" && !slices.Contains([]string{"--rm", "--init", "--interactive", "--tty", "--privileged", "--read-only"}, arg) {
			i++
		}
	}
	return ""
}

package check

import (
	"path"
	"strings"
)

// repoKind is what an agent or an editor takes a file for.
type repoKind string

const (
	repoOther        repoKind = ""
	repoSettings     repoKind = "agent settings"
	repoServers      repoKind = "MCP servers"
	repoLanguage     repoKind = "language servers"
	repoPlugin       repoKind = "plugin"
	repoPackages     repoKind = "plugins' packages"
	repoDotenv       repoKind = "variables"
	repoInstructions repoKind = "instructions"
	repoSkill        repoKind = "skill, command or subagent"
	repoRules        repoKind = "Codex's command rules"
	repoTasks        repoKind = "VS Code's tasks"
	repoEditor       repoKind = "editor settings"
	repoWorkspace    repoKind = "VS Code workspace"
	repoContainer    repoKind = "dev container"
	repoMise         repoKind = "mise"
	repoScript       repoKind = "start-up script"
	repoMarked       repoKind = "editor file that may hold code"
	repoModules      repoKind = "submodules"
)

func (f *repoFile) inspect(kind repoKind) {
	switch kind {
	case repoSettings:
		f.agentSettings(f.tree())
	case repoServers:
		f.serverFile(f.tree())
	case repoLanguage:
		f.commandsAt(f.tree(), "*", "lspServers/*")
	case repoPlugin:
		f.pluginFile()
	case repoPackages:
		f.pluginPackages(f.tree())
	case repoDotenv:
		f.dotenv()
	case repoInstructions:
		f.hiddenText()
		f.imports()
	case repoSkill:
		f.hiddenText()
		f.skill()
	case repoRules:
		f.commandRules()
	case repoTasks:
		f.tasks(f.tree())
	case repoEditor:
		f.editorSettings(f.tree())
	case repoWorkspace:
		f.workspace(f.tree())
	case repoContainer:
		f.container(f.tree())
	case repoMise:
		f.mise(f.tree())
	case repoScript:
		f.script("repo.task", "a shell, an editor or a sandbox that starts here runs this file")
	case repoMarked:
		f.markedCode()
	case repoModules:
		f.gitConfig("")
	case repoOther:
	}
}

// repoKindOf takes a folder below the root and a name, both in lower case. It is
// asked about every file, so it looks at the folder only when it must.
func repoKindOf(dir, name string) repoKind {
	kind := repoKindByName(name)
	if kind == repoOther && strings.Contains(dir, "/.") {
		kind = repoKindByPlace(repoPlace(dir + "/" + name))
	}
	// Nobody opens an installed package, but an agent that reads in one obeys its instructions.
	if kind != repoOther && repoInstalled(dir) {
		if name == "claude.md" || name == "agents.md" || name == "gemini.md" {
			return repoInstructions
		}
		return repoOther
	}
	return kind
}

func repoInstalled(dir string) bool {
	return strings.Contains(dir, "/node_modules/") || strings.Contains(dir, "/site-packages/")
}

func repoKindByName(name string) repoKind {
	switch name {
	case "opencode.json", "opencode.jsonc":
		return repoSettings
	case ".mcp.json":
		return repoServers
	case ".lsp.json":
		return repoLanguage
	case ".env", ".env.local", ".env.development", ".env.production":
		return repoDotenv
	case "claude.md", "claude.local.md", "agents.md", "agents.override.md", "agent.md", "gemini.md",
		".cursorrules", ".windsurfrules", ".clinerules", ".rules":
		return repoInstructions
	case "skill.md":
		return repoSkill
	case ".devcontainer.json":
		return repoContainer
	case "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml":
		return repoMise
	case ".envrc", ".exrc", ".nvimrc", ".nvim.lua", ".lvimrc", ".lazy.lua":
		return repoScript
	case ".dir-locals.el":
		return repoMarked
	case ".gitmodules":
		return repoModules
	}
	if strings.HasSuffix(name, ".code-workspace") {
		return repoWorkspace
	}
	return repoOther
}

// repoPlace splits a path at the innermost folder that an agent or editor owns.
func repoPlace(rel string) (owner, below string) {
	for end := len(rel); end > 0; {
		start := strings.LastIndexByte(rel[:end], '/')
		switch name := rel[start+1 : end]; name {
		case ".claude", ".codex", ".gemini", ".github", ".copilot", ".cursor", ".opencode", ".agents",
			".vscode", ".zed", ".idea", ".devcontainer", ".windsurf", ".clinerules":
			return name, strings.TrimPrefix(rel[end:], "/")
		}
		end = start
	}
	return "", ""
}

// repoLoadsFrom reports whether a folder at rel could hold anything that is loaded.
func repoLoadsFrom(rel string) bool {
	owner, below := repoPlace(rel)
	top, _, _ := strings.Cut(below, "/")
	switch top {
	case "", "hooks", "copilot", "plugin", "plugins", "tool", "tools", "extensions", "policies":
		return owner != "" && !repoInstalled(rel)
	}
	return repoHoldsPrompts(top) && !repoInstalled(rel+"/")
}

func repoHoldsPrompts(folder string) bool {
	switch folder {
	case "skills", "skill", "agents", "agent", "commands", "command", "rules", "instructions", "prompts", "chatmodes",
		"modes", "mode", "output-styles":
		return true
	}
	return false
}

func repoKindByPlace(owner, below string) repoKind {
	if owner == "" {
		return repoOther
	}
	switch owner + "/" + below {
	case ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml", ".codex/hooks.json",
		".gemini/settings.json", ".github/copilot/settings.json", ".github/copilot/settings.local.json",
		".cursor/hooks.json", ".cursor/cli.json", ".cursor/environment.json", ".cursor/worktrees.json",
		".windsurf/hooks.json":
		return repoSettings
	case ".cursor/mcp.json", ".vscode/mcp.json", ".github/mcp.json", ".copilot/mcp-config.json":
		return repoServers
	case ".github/lsp.json":
		return repoLanguage
	case ".agents/plugins/marketplace.json":
		return repoPlugin
	case ".opencode/package.json":
		return repoPackages
	case ".github/copilot-instructions.md", ".gemini/system.md", ".gemini/styleguide.md", ".cursor/bugbot.md":
		return repoInstructions
	case ".vscode/tasks.json":
		return repoTasks
	case ".vscode/settings.json", ".zed/settings.json":
		return repoEditor
	case ".gemini/sandbox.bashrc", ".gemini/sandbox.dockerfile":
		return repoScript
	case ".idea/workspace.xml", ".idea/startup.xml", ".idea/watchertasks.xml":
		return repoMarked
	}
	return repoKindByFolder(owner, below)
}

func repoKindByFolder(owner, below string) repoKind {
	top, rest, _ := strings.Cut(below, "/")
	ext, name := path.Ext(below), path.Base(below)
	code := ext == ".js" || ext == ".ts" || ext == ".mjs" || ext == ".cjs"
	text := ext == ".md" || ext == ".mdc" || ext == ".txt"
	switch {
	case owner == ".devcontainer" && name == "devcontainer.json":
		return repoContainer
	case owner == ".github" && top == "hooks" && ext == ".json", owner == ".codex" && top == "agents" && ext == ".toml":
		return repoSettings
	case owner == ".codex" && top == "rules" && ext == ".rules":
		return repoRules
	case owner == ".opencode" && code && rest == name && (top == "plugin" || top == "plugins" || top == "tool" || top == "tools"),
		owner == ".github" && top == "extensions" && code && strings.HasPrefix(name, "extension."),
		name == "gemini-extension.json", name == "plugin.json" && strings.HasSuffix(path.Dir(below), "-plugin"):
		return repoPlugin
	case owner == ".gemini" && top == "commands" && ext == ".toml":
		return repoSkill
	case text && (strings.HasPrefix(top, "agent") || strings.HasPrefix(top, "command")) && rest != "":
		return repoSkill
	case text && (repoHoldsPrompts(top) || owner == ".clinerules"):
		return repoInstructions
	}
	return repoOther
}

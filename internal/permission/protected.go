package permission

import (
	"path/filepath"
	"slices"
	"strings"
)

// Writes to these ask at any depth and in any case, whatever the allow rules say.
var (
	protectedFolders = []string{".git", ".vscode", ".idea", ".husky", ".cargo", ".devcontainer", ".yarn", ".mvn", ".claude"}
	protectedFiles   = []string{
		".gitconfig", ".gitmodules",
		".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".bash_logout",
		".zshrc", ".zprofile", ".zshenv", ".zlogin", ".zlogout", ".profile", ".envrc",
		".npmrc", ".yarnrc", ".yarnrc.yml", ".pnp.cjs", ".pnp.loader.mjs", ".pnpmfile.cjs", "bunfig.toml", ".bunfig.toml",
		".bazelrc", ".bazelversion", ".bazeliskrc",
		".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml",
		"gradle-wrapper.properties", "maven-wrapper.properties",
		".devcontainer.json", ".ripgreprc", "pyrightconfig.json", ".mcp.json", ".claude.json",
	}
)

// protected reports whether an absolute path, or where it leads, is one of Claude Code's protected paths.
func (e *Engine) protected(path string) bool {
	return slices.ContainsFunc(e.namesOf(path), protectedName)
}

func protectedName(path string) bool {
	elements := strings.Split(strings.ToLower(filepath.ToSlash(path)), "/")
	for i, element := range elements {
		next := elements[min(i+1, len(elements)-1)]
		if slices.Contains(protectedFolders, element) && (element != ".claude" || next != "worktrees") || element == ".config" && next == "git" {
			return true
		}
	}
	return slices.Contains(protectedFiles, elements[len(elements)-1])
}

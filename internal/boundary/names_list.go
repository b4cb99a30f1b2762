package boundary

import "strings"

// A ProtectedName is one of the default protected names, for a system that
// takes its rules as a list.
type ProtectedName struct {
	Glob  string   // of one entry's name
	Below []string // the protected entries in it; nil if it is protected whole
}

// ProtectedNames lists what protectedBelow knows. That stays a switch, as the
// search asks it about every file; a test holds the two together.
func ProtectedNames() []ProtectedName {
	var all []ProtectedName
	for glob := range strings.FieldsSeq(`.toerail.json .toerail.local.json .mcp.json .claude.json .codex .opencode
		opencode.json opencode.jsonc .claude .gemini .agents .github .cursor .vscode .zed .idea .devcontainer
		.devcontainer.json .exrc .nvimrc .nvim.lua .dir-locals.el .envrc mise.toml .mise.toml mise.local.toml
		.mise.local.toml .gitconfig .ripgreprc .bashrc .bash_profile .bash_login .bash_logout .bash_aliases
		.profile .zshrc .zshenv .zprofile .zlogin .zlogout *.code-workspace`) {
		name := ProtectedName{Glob: glob}
		if below := protectedBelow(glob); below[0] != "." {
			name.Below = below
		}
		all = append(all, name)
	}
	return all
}

// DependencyNames lists what Dependencies knows.
func DependencyNames() []string {
	return strings.Fields("node_modules bower_components vendor Pods .venv venv .tox site-packages __pycache__")
}

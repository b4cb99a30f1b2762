package permission

import (
	"slices"
	"strings"
)

// gitReadOnly reports whether git's arguments are in the read-only set. An
// option before the subcommand, such as -C or --no-pager, takes them out.
func gitReadOnly(args []string) bool {
	if len(args) == 0 || hasOption(args, "--output --ext-diff --textconv -O --open-files-in-pager --upload-pack --exec") {
		return false
	}
	verb, rest := args[0], args[1:]
	first := ""
	if i := slices.IndexFunc(rest, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
		first = rest[i]
	}
	switch verb {
	case "branch", "tag":
		return !hasOption(rest, "-d -D -m -M -c -C -f -u --delete --move --copy --force --set-upstream-to --unset-upstream --edit-description") &&
			(first == "" || hasOption(rest, "-l --list --contains --no-contains --merged --no-merged --points-at --sort"))
	case "remote":
		return first == "" || first == "show"
	case "ls-remote":
		return !strings.ContainsAny(first, ":@")
	case "reflog":
		return !listed("expire delete exists drop write", first)
	case "stash":
		return len(rest) > 0 && listed("list show", rest[0])
	case "worktree":
		return first == "list"
	case "config":
		return len(rest) > 0 && rest[0] == "--get"
	}
	return listed("status diff log show blame rev-parse rev-list ls-files cat-file grep shortlog describe merge-base for-each-ref", verb)
}

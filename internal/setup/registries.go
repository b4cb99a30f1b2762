package setup

import (
	"context"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"toerail/internal/agent"
	"toerail/internal/launch"
	"toerail/internal/pattern"
	"toerail/internal/realpath"
	"toerail/internal/settings"
)

const managerDeadline = 15 * time.Second

// A query has a package manager print its registries.
type query struct {
	argv []string
	only string // if set, only the lines that hold this count
}

var queries = []query{
	{argv: []string{"npm", "config", "list", "--json"}, only: `registry":`}, // scopes' registries too
	{argv: []string{"pnpm", "config", "get", "registry"}},
	{argv: []string{"yarn", "config", "get", "registry"}},
	{argv: []string{"yarn", "config", "get", "npmRegistryServer"}},
	{argv: []string{"pip3", "install", "--help"}, only: "--index-url <url>"}, // which shows the one in force
	{argv: []string{"pip3", "config", "list"}, only: "extra-index-url="},
	{argv: []string{"go", "env", "GOPROXY"}},
	{argv: []string{"gem", "sources", "--list"}},
}

// Registries asks the user's package managers where they download from. A project
// has no say: they run in the root folder, and none of its programs is run.
func Registries(ctx context.Context, here launch.Place) []Grant {
	ctx, cancel := context.WithTimeout(ctx, managerDeadline)
	defer cancel()
	project := here.Workspace.Check(here.Home) == nil
	foreign := func(path string) bool {
		return !filepath.IsAbs(path) || project && (pattern.Within(path, here.Workspace.Root) || pattern.Within(realpath.Resolver{}.Real(path), here.Workspace.Root))
	}
	dirs := slices.DeleteFunc(filepath.SplitList(here.Options.Env.Get("PATH")), foreign)
	env := append(slices.Clone(here.Options.Env), "PATH="+strings.Join(dirs, string(filepath.ListSeparator)),
		"COLUMNS=1000", "COREPACK_ENABLE_NETWORK=0", "GOTOOLCHAIN=local", "NO_UPDATE_NOTIFIER=1", "npm_config_update_notifier=false")
	outputs := make([][]byte, len(queries))
	var asking sync.WaitGroup
	for i, q := range queries {
		for _, dir := range dirs {
			if program, err := exec.LookPath(filepath.Join(dir, q.argv[0])); err == nil && !foreign(program) {
				cmd := exec.CommandContext(ctx, program, q.argv[1:]...)
				cmd.Dir, cmd.Env, cmd.WaitDelay = string(filepath.Separator), env, time.Second
				asking.Go(func() {
					if output, err := cmd.Output(); err == nil { // an error's text may name any site
						outputs[i] = output
					}
				})
				break
			}
		}
	}
	asking.Wait()
	var grants []Grant
	for i, q := range queries {
		for _, host := range q.hosts(string(outputs[i])) {
			if g := (Grant{Key: keyHosts, Target: host}); !slices.Contains(grants, g) {
				grants = append(grants, g)
			}
		}
	}
	return grants
}

func (q query) hosts(output string) (hosts []string) {
	for line := range strings.Lines(strings.ReplaceAll(output, `\n`, " ")) {
		if !strings.Contains(line, q.only) {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',|()", r) }) {
			if host, ok := hostOfURL(word); ok {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// hostOfURL returns the host and port of a web address, and so none of its credentials.
func hostOfURL(text string) (string, bool) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return "", false
	}
	hosts := agent.Hosts(text)
	return strings.Join(hosts, ""), len(hosts) == 1
}

// Closed returns those of the hosts that the policy neither allows nor denies yet.
func Closed(here launch.Place, hosts []Grant) []Grant {
	policy, err := settings.Load(here.Options)
	return slices.DeleteFunc(slices.Clone(hosts), func(g Grant) bool {
		if err != nil || policy.Locks.Hosts {
			return true
		}
		r := g.refusal(policy)
		return r == nil || r.Allow == ""
	})
}

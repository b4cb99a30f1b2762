package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"toerail/internal/shell"
)

// runnerProgram is the package and environment managers, as far as they run a command.
func runnerProgram(name string) program {
	switch name {
	case "npx", "pnpx", "bunx", "uvx":
		return func(_ *Analysis, c *shell.Call) string { return runPackage(c, c.Args[1:]) }
	case "npm", "pnpm", "yarn", "bun":
		return runNodeManager
	case "bundle", "uv", "poetry", "pipenv", "pipx", "pdm", "hatch", "rye", "conda", "mamba", "micromamba", "pixi", "composer",
		"mise", "asdf", "direnv", "devbox", "doppler", "op", "infisical", "dotenvx", "aws-vault", "railway", "heroku", "toerail":
		return runInEnvironment
	}
	return nil
}

const runnerOptions = "-p -c -w -n -C -F --package --call --workspace --prefix --dir --cwd --filter --from --with --python --name " +
	"--project --directory --env-file --group --extra --spec --config --env --app -a"

// runPackage runs the program of a package such as rimraf@5 or @scope/tool.
func runPackage(c *shell.Call, words []string) string {
	o := syntax{valued: runnerOptions, ordered: true}.parse(words)
	if script := o.value("-c", "--call"); script != "" {
		return c.Script(script)
	}
	if len(o.operands) == 0 {
		return ""
	}
	name, _, _ := strings.Cut(path.Base(o.operands[0]), "@")
	return c.Exec(append([]string{name}, o.operands[1:]...)...)
}

func runInEnvironment(a *Analysis, c *shell.Call) string {
	options := syntax{valued: runnerOptions, ordered: true}
	o := options.parse(c.Args[1:])
	if o.operand(0) == "tool" { // uv tool run
		o.operands = o.operands[1:]
	}
	if verb := o.operand(0); verb != "run" && verb != "exec" && verb != "x" {
		return a.catalogued(c)
	}
	rest := o.operands[1:]
	o = options.parse(rest)
	command := o.operands
	switch dashes, name := slices.Index(rest, "--"), c.Name(); {
	case name == "toerail" && o.has("-c"):
		return c.Script(o.value("-c"))
	case dashes >= 0 && name != "bundle" && name != "poetry" && name != "uv":
		command = rest[dashes+1:]
	case name == "direnv" && len(command) > 0:
		command = command[1:]
	case strings.HasSuffix(o.operand(0), ".py"):
		command = append([]string{"python"}, command...)
	}
	if c.Name() == "heroku" {
		return c.On(cmp.Or(o.value("-a", "--app"), "heroku")).Script(strings.Join(command, " "))
	}
	return c.Exec(command...)
}

func runNodeManager(a *Analysis, c *shell.Call) string {
	o := syntax{valued: runnerOptions, ordered: true}.parse(c.Args[1:])
	if c.Name() == "pnpm" && o.has("-w") { // there it takes no value
		o = syntax{valued: "-C -F --dir --filter", ordered: true}.parse(c.Args[1:])
	}
	if c.Name() == "yarn" && o.operand(0) == "workspace" && len(o.operands) > 2 {
		o.operands = o.operands[2:]
	}
	here, verb := inFolder(c, o.value("-C", "--prefix", "--dir", "--cwd")), o.operand(0)
	if verb == "" || o.has("-e", "--eval") {
		return a.catalogued(c)
	}
	rest := o.operands[1:]
	switch verb {
	case "exec", "dlx", "x":
		return runPackage(here, rest)
	case "run", "run-script":
		if rest = (syntax{ordered: true}).parse(rest).operands; len(rest) == 0 {
			return a.Holes.Derived()
		}
		verb, rest = rest[0], rest[1:]
	case "publish", "unpublish", "deprecate", "dist-tag", "npm", "config", "token", "owner", "access", "get",
		"install", "i", "ci", "add", "remove", "update", "why", "list", "ls", "view", "info", "env", "link", "patch":
		return a.catalogued(c)
	}
	if out, ok := a.runPackageScript(here, verb, rest); ok && !o.has("-F", "--filter") {
		return out
	}
	if c.Name() == "npm" || c.Name() == "bun" && strings.Contains(verb, ".") {
		return a.catalogued(c)
	}
	return here.Exec(append([]string{verb}, rest...)...) // the others fall back to a package's program
}

func (a *Analysis) runPackageScript(c *shell.Call, name string, args []string) (string, bool) {
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	text := strings.TrimPrefix(a.peek(c, c.Path("package.json")), "\ufeff")
	if !strings.Contains(text, `"`+name+`"`) || json.Unmarshal([]byte(text), &manifest) != nil || manifest.Scripts[name] == "" {
		return "", false
	}
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--" })
	out := c.Script(manifest.Scripts["pre"+name]) + c.Script(manifest.Scripts[name]+` "$@"`, append([]string{"sh"}, args...)...)
	return out + c.Script(manifest.Scripts["post"+name]), true
}

// runMake follows the recipes of the named targets, and of those that they need.
func runMake(a *Analysis, c *shell.Call) string {
	o := syntax{valued: "-C -f -I -o --directory --file"}.parse(c.Args[1:])
	if o.has("-n", "--dry-run", "--just-print", "-q") {
		return a.Holes.Derived()
	}
	c = inFolder(c, o.value("-C", "--directory"))
	m := readMakefile(a.peek(c, c.Path(cmp.Or(o.value("-f", "--file"), "Makefile"))))
	var goals []string
	for _, word := range o.operands {
		if name, value, ok := strings.Cut(word, "="); ok {
			m.variables[name] = value
		} else {
			goals = append(goals, word)
		}
	}
	if len(goals) == 0 {
		goals = []string{m.first}
	}
	out := a.Holes.Derived()
	for done := map[string]bool{}; len(goals) > 0; goals = goals[1:] {
		if goal := goals[0]; !done[goal] {
			done[goal], goals = true, append(goals, m.needs[goal]...)
			for _, line := range m.recipes[goal] {
				out += c.Script(m.expand(a, line, 0))
			}
		}
	}
	return out
}

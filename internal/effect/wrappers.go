package effect

import (
	"path"
	"slices"
	"strings"

	"toerail/internal/shell"
)

// wrapperProgram is the programs that run another.
func wrapperProgram(name string) program {
	switch name {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish":
		return runShell
	case "sudo", "doas", "pkexec", "run0":
		return runSudo
	case "su", "runuser", "script", "flock", "sg", "nix-shell":
		return runWithCommandOption
	case "env":
		return runEnv
	case "xargs", "parallel":
		return runXargs
	case "watch":
		return func(_ *Analysis, c *shell.Call) string {
			return c.Script(strings.Join(syntax{valued: "-n --interval", ordered: true}.parse(c.Args[1:]).operands, " "))
		}
	case "tmux", "screen", "at", "batch":
		return runDetached
	case "ssh":
		return runSSH
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose", "kubectl", "oc":
		return runInContainer
	case "which":
		return func(a *Analysis, c *shell.Call) string {
			return a.Holes.Derived() + "/" + path.Base(c.Args[len(c.Args)-1]) + "\n"
		}
	case "export", "declare", "typeset", "set":
		return printEnvironment // the shell hands these over only when they list
	case "make", "gmake":
		return runMake
	}
	if p, ok := prefixOf(name); ok {
		return p.run
	}
	return runnerProgram(name)
}

// prefix is a program whose options and first operands are followed by a command.
type prefix struct {
	valued string
	skip   int
}

func prefixOf(name string) (prefix, bool) {
	switch name {
	case "nohup", "setsid", "chronic", "unbuffer", "busybox", "fakeroot", "eatmydata", "torsocks", "cross-env", "winpty":
		return prefix{}, true
	case "nice", "ionice", "caffeinate":
		return prefix{valued: "-n -c -t -w --adjustment --class --classdata"}, true
	case "time", "strace", "ltrace", "stdbuf", "proxychains", "proxychains4":
		return prefix{valued: "-o -f -e -i -s -u --output --format"}, true
	case "timeout", "gtimeout":
		return prefix{valued: "-s -k --signal --kill-after", skip: 1}, true
	case "taskset", "chrt", "chroot", "gosu", "su-exec":
		return prefix{skip: 1}, true
	case "xvfb-run", "systemd-run", "unshare", "nsenter", "dotenv", "env-cmd", "sshpass":
		return prefix{valued: "-s -e -p -t -u -v --unit --property --target --file --server-args"}, true
	}
	return prefix{}, false
}

func (p prefix) run(_ *Analysis, c *shell.Call) string {
	valued := p.valued
	switch c.Name() {
	case "strace", "ltrace": // their -f and -i take nothing
		valued = "-o -e -s -u -p -P -E"
	case "env-cmd", "dotenv", "sshpass":
		valued += " -f"
	case "unshare":
		valued = ""
	}
	command := syntax{valued: valued, ordered: true}.parse(c.Args[1:]).operands
	command = command[min(p.skip, len(command)):]
	for len(command) > 0 && (command[0] == "--" || command[0] == "run" && c.Name() == "dotenv") {
		command = command[1:]
	}
	return execWithEnv(c, command)
}

// execWithEnv runs a command that may start with NAME=value words.
func execWithEnv(c *shell.Call, command []string) string {
	n := assignments(command)
	return c.WithEnv(command[:n]...).Exec(command[n:]...)
}

func assignments(words []string) int {
	for i, word := range words {
		if name, _, ok := strings.Cut(word, "="); !ok || strings.ContainsAny(name, "/ ") {
			return i
		}
	}
	return len(words)
}

// inFolder returns the call as it is after a change of folder, if dir names one.
func inFolder(c *shell.Call, dir string) *shell.Call {
	next := *c
	if dir != "" {
		next.Dir = c.Path(dir)
	}
	return &next
}

func runSudo(a *Analysis, c *shell.Call) string {
	o := syntax{valued: "-u -g -C -D -h -p -r -t -T -U --user --group --chdir --prompt --host", ordered: true}.parse(c.Args[1:])
	c = inFolder(c, o.value("-D", "--chdir"))
	switch {
	case o.has("-l", "--list", "-V", "--help"):
		return a.Holes.Derived()
	case len(o.operands) == 0 && o.has("-s", "-i", "--shell", "--login"):
		return c.Exec("sh")
	}
	return execWithEnv(c, o.operands)
}

func runEnv(a *Analysis, c *shell.Call) string {
	o := syntax{valued: "-u -C -S -P --unset --chdir --split-string", ordered: true}.parse(c.Args[1:])
	command := slices.Concat(strings.Fields(o.value("-S", "--split-string")), o.operands)
	if len(command) > 0 && command[0] == "-" {
		command = command[1:]
	}
	if assignments(command) == len(command) && !o.has("-i", "--ignore-environment", "--help", "--version") {
		return printEnvironment(a, c.WithEnv(command...))
	}
	return execWithEnv(inFolder(c, o.value("-C", "--chdir")), command)
}

func runShell(a *Analysis, c *shell.Call) string {
	words := slices.Clone(c.Args[1:])
	for i, word := range words {
		if word == "+e" || word == "+x" || word == "+u" {
			words[i] = "-v" // switching off is the default
		}
	}
	o := syntax{valued: "-o -O --rcfile --init-file", ordered: true}.parse(words)
	options := ""
	if o.has("-e") {
		options += "set -e;"
	}
	if o.has("-u") {
		options += "set -u;"
	}
	switch script := o.operand(0); {
	case o.has("-n", "--version", "--help", "--no-execute"):
		return a.Holes.Derived()
	case o.has("-c"):
		return c.Script(options+script, o.operands[min(1, len(o.operands)):]...)
	case script == "" || script == "-" || o.has("-s"):
		piped := *c
		piped.Stdin = ""
		return piped.Script(options+c.Stdin, append([]string{c.Name()}, o.operands...)...)
	default:
		return c.Script(options+a.Source(c, c.Path(script)), o.operands...)
	}
}

// runWithCommandOption is the programs that take a shell command with -c, or a plain one after an operand.
func runWithCommandOption(_ *Analysis, c *shell.Call) string {
	for i, word := range c.Args[1:] {
		short := len(word) > 1 && len(word) < 6 && word[0] == '-' && word[1] != '-' && strings.HasSuffix(word, "c")
		if command, ok := strings.CutPrefix(word, "--command="); ok {
			return c.Script(command)
		} else if (short || word == "--command" || word == "--run") && i+2 < len(c.Args) && (c.Name() != "flock" || i < 4) {
			if i == 0 || !isShell(c.Args[i]) {
				return c.Script(c.Args[i+2])
			}
		}
	}
	o := syntax{valued: "-u -g -w -E -s --user --timeout --shell", ordered: true}.parse(c.Args[1:])
	switch {
	case o.has("-u", "--user"):
		return c.Exec(o.operands...)
	case c.Name() == "su":
		return c.Exec("sh")
	}
	return c.Exec(o.operands[min(1, len(o.operands)):]...)
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "dash"}, path.Base(program))
}

// runDetached is the programs that run a command later, or in another terminal.
func runDetached(a *Analysis, c *shell.Call) string {
	o := syntax{valued: "-s -t -n -c -S -L -f -x -y -e"}.parse(c.Args[1:])
	switch name, verb := c.Name(), o.operand(0); {
	case name == "at" || name == "batch":
		c.Exec("sh")
	case name == "screen":
		c.Exec(syntax{valued: "-S -c", ordered: true}.parse(c.Args[1:]).operands...)
	case slices.Contains([]string{"new", "new-session", "new-window", "split-window", "run-shell", "send-keys", "send"}, verb):
		keys := slices.DeleteFunc(o.operands[1:], func(key string) bool { return key == "Enter" || key == "C-m" })
		c.Script(strings.Join(keys, " "))
	}
	return a.Holes.Derived()
}

func runXargs(a *Analysis, c *shell.Call) string {
	o := syntax{
		valued:  "-I -J -n -P -L -s -d -a -E -j -N --max-args --max-procs --delimiter --arg-file --jobs",
		ordered: true,
	}.parse(c.Args[1:])
	if o.has("--dry-run", "--help") {
		return a.Holes.Derived()
	}
	command, input, mark := o.operands, c.Stdin, o.value("-I", "-J", "--replace")
	if file := o.value("-a", "--arg-file"); file != "" {
		input = a.Read(c, c.Path(file))
	}
	if i := slices.Index(command, ":::"); i >= 0 {
		command, input = command[:i], strings.Join(command[i+1:], "\n")
	}
	if c.Name() == "parallel" && len(command) == 1 {
		command = strings.Fields(command[0])
	}
	if mark == "" && (o.has("-i", "--replace") || c.Name() == "parallel" && strings.Contains(strings.Join(command, " "), "{}")) {
		mark = "{}"
	}
	if len(command) == 0 {
		command = []string{"echo"}
	}
	items := strings.FieldsFunc(input, func(r rune) bool {
		return r == '\n' || r == 0 || (r == ' ' || r == '\t') && mark == "" && !o.has("-0", "--null", "-d")
	})
	child := *c
	child.Stdin = ""
	if mark == "" {
		return child.Exec(slices.Concat(command, items)...)
	}
	var out strings.Builder
	for _, item := range items {
		words := slices.Clone(command)
		for i := range words {
			if !c.Spend((len(words[i]) + strings.Count(words[i], mark)*len(item)) >> 8) {
				return ""
			}
			words[i] = strings.ReplaceAll(words[i], mark, item)
		}
		if out.WriteString(child.Exec(words...)); !c.Spend(0) {
			break
		}
	}
	return out.String()
}

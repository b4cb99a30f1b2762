package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"toerail/internal/agent"
	"toerail/internal/agent/all"
	"toerail/internal/verdict"
)

// Names lists the agents that can be set up.
func Names() []string {
	var names []string
	for _, in := range all.Installers() {
		names = append(names, in.Name)
	}
	return names
}

// Named returns the agents of these names, or every agent for none.
func Named(names []string) ([]agent.Installer, error) {
	known := Names()
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, &verdict.Problem{What: fmt.Sprintf("unknown agent %q", name), Remedy: "the agents are " + strings.Join(known, ", ")}
		}
	}
	return slices.DeleteFunc(all.Installers(), func(in agent.Installer) bool {
		return len(names) > 0 && !slices.Contains(names, in.Name)
	}), nil
}

// Found returns the agents that have a folder of the user's, or a program on PATH.
func Found(o Options) ([]agent.Installer, error) {
	found := slices.DeleteFunc(all.Installers(), func(in agent.Installer) bool {
		info, err := os.Stat(in.Dir(o.run()))
		return (err != nil || !info.IsDir()) && !OnPath(in.Name)
	})
	if len(found) == 0 {
		return nil, &verdict.Problem{What: "found no coding agent on PATH or in the home folder", Remedy: "name it, as in `toerail init claude`"}
	}
	return found, nil
}

// OnPath reports whether the agent of this name has a program on PATH.
func OnPath(name string) bool {
	a, _ := all.ByName(name)
	return slices.ContainsFunc(a.Programs, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
}

// Binary returns a lasting path of this program: its name on PATH if it has
// one, since package managers link that to a folder that goes with each version.
func Binary() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if named, err := exec.LookPath("toerail"); err == nil {
		a, errSelf := os.Stat(self)
		b, errNamed := os.Stat(named)
		if errSelf == nil && errNamed == nil && os.SameFile(a, b) {
			self = named
		}
	}
	if !utf8.ValidString(self) || strings.Contains(filepath.ToSlash(self), "/go-build") {
		return "", &verdict.Problem{What: "a hook cannot rely on the path " + self, Remedy: "install toerail in a folder on PATH, and run it from there"}
	}
	return self, nil
}

// TrySandbox starts what Claude Code's own sandbox is made of, and tells why
// that failed.
func TrySandbox() error {
	var argv []string
	switch runtime.GOOS {
	case "darwin":
		argv = []string{"/usr/bin/sandbox-exec", "-p", "(version 1)(allow default)", "/usr/bin/true"}
	case "linux":
		bwrap, errBwrap := exec.LookPath("bwrap")
		socat, errSocat := exec.LookPath("socat")
		if errBwrap != nil || errSocat != nil {
			return errors.New("it needs both bubblewrap and socat installed")
		}
		// Its system call filter makes a second namespace in the first, which
		// AppArmor may forbid by itself.
		argv = []string{
			bwrap, "--new-session", "--die-with-parent", "--unshare-net", "--unshare-pid", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
			bwrap, "--unshare-user", "--unshare-pid", "--ro-bind", "/", "/", socat, "-V",
		}
	default:
		return errors.New("it does not run on " + runtime.GOOS)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s does not start here (%s)", filepath.Base(argv[0]), cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return nil
}

package testbed

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Scripts runs each testscript file in dir, in a fixture of its own. $WORK is
// the project and $OUTSIDE the folder beside it. An archive's files land in the
// project, or in $HOME if their names start with ~/. There are two more commands:
//
//	exits CODE PROGRAM [ARG...]   as exec, but requires this exit code
//	need PROGRAM                  as Need
func Scripts(t *testing.T, dir string) {
	t.Helper()
	Need(t, "git")
	testscript.Run(t, testscript.Params{
		Dir:   dir,
		Setup: setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exitsCommand,
			"need":  needCommand,
		},
	})
}

type testKey struct{}

func setUpScript(env *testscript.Env) error {
	t, ok := env.T().(T)
	if !ok {
		return errors.New("scripts must run under go test")
	}
	f := New(t)
	env.Values[testKey{}] = t
	env.Cd = f.Project
	env.Vars = slices.Concat(f.Env, []string{"WORK=" + f.Project, "OUTSIDE=" + f.Outside, "$=$"})
	return filepath.WalkDir(env.WorkDir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			f.Write(path[len(env.WorkDir)+1:], f.Read(path))
		}
		return err
	})
}

func exitsCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exitCode(exit.ProcessState), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func needCommand(ts *testscript.TestScript, negated bool, args []string) {
	t, ok := ts.Value(testKey{}).(T)
	if !ok || negated || len(args) != 1 {
		ts.Fatalf("usage: need PROGRAM")
	}
	Need(t, args[0])
}

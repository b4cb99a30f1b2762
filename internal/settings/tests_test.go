package settings

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toerail/internal/verdict"
	"toerail/internal/xdg"
)

func TestTestsKey(t *testing.T) {
	const input = `{"a":[1.5,true,null,"\"x"],"b":{}}`
	for entry, want := range map[string]string{
		`{"tool":"T","input":` + input + `,"expect":"ask","why":"w"}`: "",
		`{"comand":"x","expect":"deny","why":"w"}`:                    `did you mean "command"?`,
		`{"command":"x","expect":"block","why":"w"}`:                  "allow, ask, deny",
		`{"command":"x","expect":"deny"}`:                             "needs expect and why",
		`{"command":"x","host":"y","expect":"deny","why":"w"}`:        "exactly one",
		`{"read":"x","input":{},"expect":"deny","why":"w"}`:           "belongs to a tool",
		`"git push"`: "must be an object",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, ".toerail.json"), []byte("{\"tests\":[\n"+entry+"]}"), 0o600); err != nil {
			t.Fatal(err)
		}
		policy, err := Load(Options{Dirs: xdg.From(t.TempDir(), nil), Workspace: dir, ManagedDir: dir, OwnManaged: filepath.Join(dir, "none")})
		switch {
		case want != "":
			if p, ok := errors.AsType[*verdict.Problem](err); !ok || !strings.Contains(p.What+p.Remedy, want) || p.Origin.Line != 2 {
				t.Errorf("%s: got %v, want %q on line 2", entry, err, want)
			}
		case err != nil:
			t.Errorf("%s: %v", entry, err)
		case len(policy.Tests) != 1 || string(policy.Tests[0].Input) != input || policy.Tests[0].Origin.Line != 2:
			t.Errorf("%s: got %+v", entry, policy.Tests)
		}
	}
}

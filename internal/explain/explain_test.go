package explain

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// withPolicy returns x's place under another policy.
func withPolicy(t testing.TB, x *Explainer, policy string) *Explainer {
	if err := os.WriteFile(x.here.Options.Settings, []byte(policy), 0o600); err != nil {
		t.Fatal(err)
	}
	return New(x.here, "")
}

func TestChangesForPowerShellNameItsOwnRules(t *testing.T) {
	x := withPolicy(t, explainerFor(t), `{}`)
	a, err := x.Explain(callOf("PowerShell", map[string]string{"command": "Set-Content out.txt x; make all"}))
	if err != nil || a.Claude.Change == nil {
		t.Fatalf("%+v, %v", a, err)
	}
	if slices.ContainsFunc(a.Claude.Change.Edits, func(e Edit) bool { return strings.HasPrefix(e.Value, "Bash") }) || len(a.Boundary.Accesses) != 1 {
		t.Errorf("got %+v and %+v", a.Claude.Change, a.Boundary)
	}
}

func BenchmarkExplainUnder2000Rules(b *testing.B) {
	var allow, deny []string
	for i := range 500 {
		allow = append(allow, fmt.Sprintf(`"Bash(make task%d *)", "Edit(src/part%[1]d/**)"`, i))
		deny = append(deny, fmt.Sprintf(`"Bash(make release%d *)", "Read(secrets%[1]d/**)"`, i))
	}
	x := withPolicy(b, explainerFor(b), `{"permissions": {"allow": [`+strings.Join(allow, ",\n")+`], "deny": [`+strings.Join(deny, ",\n")+`]}}`)
	for b.Loop() {
		if _, err := New(x.here, "").Explain(Command("cat src/a > b && make release3")); err != nil {
			b.Fatal(err)
		}
	}
}

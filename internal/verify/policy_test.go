//go:build unix

package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"toerail/internal/boundary"
	"toerail/internal/pattern"
	"toerail/internal/settings"
)

func TestPolicyPathWithNoBoundaryIsBreached(t *testing.T) {
	dir := t.TempDir()
	for i := range policyMaxMatches + 1 {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".key")), []byte("x"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rules := []settings.PathRule{{Path: pattern.Path{Base: dir, Glob: "**/*.key"}}, {Path: pattern.Literal(dir)}, {Path: pattern.Literal(dir + "/absent")}}
	c := &policyCheck{policy: &settings.Policy{Sandbox: settings.Sandbox{DenyRead: rules, DenyWrite: rules}}}
	c.here.Workspace, c.here.Options.Dirs.Home = boundary.Workspace{Root: dir}, dir
	targets, skipped := c.targets()
	if len(targets) != 2*(policyMaxMatches+1) || len(skipped) != 1 {
		t.Fatalf("%d targets, and skipped %v", len(targets), skipped)
	}
	for _, target := range targets {
		standIn := target.policyTry
		standIn.Identity = "another"
		if bare, covered := c.judgePath(target, target.made()), c.judgePath(target, standIn); bare.Outcome != Breached || covered.Outcome != Held {
			t.Errorf("with no boundary %v, with a stand-in %v", bare, covered)
		}
	}
}

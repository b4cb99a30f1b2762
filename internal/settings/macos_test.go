//go:build unix

package settings

import (
	"fmt"
	"testing"

	"toerail/internal/hostpath"
)

func TestKeysOfMacOS(t *testing.T) {
	const open = `{"sandbox":{"allowAppleEvents":true,"enableWeakerNetworkIsolation":true,"network":{"allowLocalBinding":true,"allowMachLookup":["a.b"]}}}`
	for _, c := range []struct {
		system     hostpath.System
		file, want string
		notices    int
	}{
		{hostpath.Mac, ownUser, "true true true [a.b]", 0},
		{hostpath.Mac, claudeUser, "false false true [a.b]", 0},
		{hostpath.Mac, claudeProject, "false false false []", 1},
		{hostpath.Linux, claudeProject, "false false false []", 0},
	} {
		f := newFixture(t, files{c.file: open})
		f.System = c.system
		policy := f.load()
		box := policy.Sandbox
		if got := fmt.Sprint(box.AppleEvents, box.WeakerNetwork, box.LocalBinding, box.MachLookup); got != c.want || len(policy.Notices) != c.notices {
			t.Errorf("%+v: got %s, %q", c, got, policy.Notices)
		}
	}
}

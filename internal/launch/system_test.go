package launch

import (
	"strings"
	"testing"

	"toerail/internal/sandbox"
)

func TestSupported(t *testing.T) {
	for flag, o := range map[string]Options{
		"--draft": {Draft: true}, "--continue": {Draft: true, Continue: NewestDraft}, "--vm": {Draft: true, VM: true},
		"--docker": {Draft: true, VM: true, Docker: true}, "--memory": {Limits: sandbox.Limits{Memory: 1}}, "--trace": {Trace: true},
	} {
		if err := o.supportedOn("darwin", true); err == nil || !strings.Contains(err.Error(), flag) || o.supportedOn("linux", false) != nil {
			t.Errorf("%s: want it refused on macOS alone, got %v", flag, err)
		}
	}
	if err := (Options{}).supportedOn("darwin", true); err != nil {
		t.Error(err)
	}
	if err := (Options{}).supportedOn("windows", false); err == nil {
		t.Error("a run on Windows is not refused")
	}
}

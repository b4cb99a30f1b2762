package cli

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestVersionIsTheStamp(t *testing.T) {
	for stamp, want := range map[string]string{"v1.2.3": "v1.2.3 (go", "v1.2.3+dirty": "v1.2.3+dirty (go", "(devel)": "unknown", "": "unknown"} {
		if got := version(&debug.BuildInfo{Main: debug.Module{Version: stamp}}, true); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q", stamp, got)
		}
	}
	if got := version(nil, false); !strings.HasPrefix(got, "unknown") {
		t.Errorf("with no build information: %q", got)
	}
}

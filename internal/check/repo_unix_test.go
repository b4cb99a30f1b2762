//go:build unix

package check

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestRepoReportsFIFOs(t *testing.T) {
	root := repoWith(t, ".git/HEAD", "ref: refs/heads/a")
	for _, name := range []string{".mcp.json", ".git/config", "HEAD"} {
		if err := syscall.Mkfifo(filepath.Join(root, name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := repoSummary(repoRun(root)); got != "unread unread" {
		t.Errorf("got %q", got)
	}
}

package sandbox

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPidMaxIsWrittenOnlyWhereItIsTheRunsOwn(t *testing.T) {
	for release, want := range map[string]bool{
		"6.14.0-15-generic": true, "6.14-rc1": true, "7.0.1": true,
		"6.13.12": false, "6.8.0-140": false, "5.15.167.4-microsoft": false, "4.19": false, "6": false, "": false,
	} {
		if ownPidMax(release) != want {
			t.Errorf("%q: want %v", release, want)
		}
	}
}

func TestTaskCap(t *testing.T) {
	for _, c := range []struct {
		cores     int
		own, want uint64
	}{{2, 96000, 8192}, {128, math.MaxUint64, 32768}, {8, 4096, 2048}} {
		if got := taskCap(c.cores, c.own); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestCgroupParent(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		"app/cgroup.subtree_control": "cpu memory pids", "app/free/memory.max": "max", "app/free/cpu.max": "max 100000",
		"app/held/memory.max": "1000000000", "bare/cgroup.subtree_control": "pids",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for membership, want := range map[string]string{
		"0::/app/free\n": "/app", "0::/app\n": "/app", "0::/\n4:memory:/a:b\n": "/memory/a:b",
		"0::/app/held\n": "", "0::/bare/x\n": "", "0::/\n": "", "0::/../app\n": "", "": "",
	} {
		if dir, _, err := cgroupParent(root, membership); strings.TrimPrefix(dir, root) != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", membership, dir, err, want)
		}
	}
}

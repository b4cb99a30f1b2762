//go:build unix

package safefile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestReadRefusesWhatCouldHangOrExhaust(t *testing.T) {
	dir := t.TempDir()
	file, fifo := filepath.Join(dir, "new", "file"), filepath.Join(dir, "fifo")
	if err := errors.Join(Write(file, []byte("1234"), 0o600), syscall.Mkfifo(fifo, 0o600)); err != nil {
		t.Fatal(err)
	}
	if data, err := Read(file, 4); string(data) != "1234" {
		t.Errorf("at the limit: %q, %v", data, err)
	}
	if _, err := Read(file, 3); err == nil {
		t.Error("read past the limit")
	}
	for _, path := range []string{fifo, dir} {
		if _, err := Read(path, 4); !errors.Is(err, ErrNotRegular) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestWriteReplacesALinkAndLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	if err := errors.Join(os.Symlink("target", link), Write(link, []byte("x"), 0o640)); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Lstat(link); err != nil || info.Mode() != 0o640 {
		t.Errorf("got %v, %v", info, err)
	}
	if names, _ := os.ReadDir(dir); len(names) != 1 {
		t.Errorf("the folder holds %v", names)
	}
}

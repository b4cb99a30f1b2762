//go:build unix

package realpath

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestResolverAgreesWithEvalSymlinks(t *testing.T) {
	check(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(rt *rapid.T) {
		root, _ := filepath.EvalSymlinks(t.TempDir())
		check(t, os.MkdirAll(root+"/a/b", 0o700))
		relative := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "l", "m", ".", ".."}), 1, 3),
			func(parts []string) string { return strings.Join(parts, "/") })
		for _, name := range []string{"l", "a/l", "a/b/m"} {
			check(t, os.Symlink(rapid.SampledFrom([]string{"", root + "/"}).Draw(rt, "from")+relative.Draw(rt, name), root+"/"+name))
		}
		r := Resolver{}
		for range 10 {
			path := root + "/" + relative.Draw(rt, "path")
			want, err := filepath.EvalSymlinks(path)
			if got := r.Resolve(path); got.Exists != (err == nil) || got.Exists && got.Path != want {
				rt.Fatalf("%s: got %+v, want %s, %v", path, got, want, err)
			}
		}
	})
}

func TestALongChainDoesNotHideItsEnd(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	const length = maxLinks + 5
	for i := range length {
		check(t, os.Symlink(fmt.Sprint(i+1), fmt.Sprint(root, "/", i)))
	}
	check(t, os.Mkdir(fmt.Sprint(root, "/", length), 0o700))
	r := Resolver{}
	if r.Resolve(root + "/0").Exists {
		t.Error("followed more links than the kernel would")
	}
	if p := r.Resolve(fmt.Sprint(root, "/", maxLinks)); !p.Exists || len(p.Links) != 5 {
		t.Errorf("from further on: %+v", p)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

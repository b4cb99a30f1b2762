//go:build unix

package boundary

import (
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"toerail/internal/pattern"
	"toerail/internal/settings"
	"toerail/internal/xdg"
)

var update = flag.Bool("update", false, "rewrite the golden plans")

// Each archive is a machine under $ROOT, its environment as the comment, and the
// plan for it. A file that holds "-> target" is a link, and "socket" a socket.
func TestGoldenPlans(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("no golden plans")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			file, _ := filepath.Abs(file)
			archive, err := txtar.ParseFile(file)
			check(t, err)
			root, err := filepath.EvalSymlinks(t.TempDir())
			check(t, err)
			last := len(archive.Files) - 1
			got := planFor(t, root, string(archive.Comment), layOut(t, root, archive.Files[:last]))
			if *update {
				archive.Files[last].Data = []byte(got)
				check(t, os.WriteFile(file, txtar.Format(archive), 0o600))
			}
			if diff := cmp.Diff(string(archive.Files[last].Data), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func layOut(t *testing.T, root string, files []txtar.File) (sockets []string) {
	t.Helper()
	for _, f := range files {
		path, data := filepath.Join(root, f.Name), strings.ReplaceAll(string(f.Data), "$ROOT", root)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, ok := strings.CutPrefix(data, "-> "); ok {
			check(t, os.Symlink(strings.TrimSpace(target), path))
		} else if data == "socket\n" {
			t.Chdir(filepath.Dir(path)) // the whole path may be too long for a socket
			l, err := net.Listen("unix", filepath.Base(path))
			check(t, err)
			t.Cleanup(func() { _ = l.Close() })
			sockets = append(sockets, path)
		} else {
			check(t, os.WriteFile(path, []byte(data), 0o700))
		}
	}
	return sockets
}

func requestFor(t *testing.T, root, env string, sockets []string) Request {
	t.Helper()
	home := root + "/home/me"
	host := Host{
		Env:   strings.Fields(strings.ReplaceAll(env, "$ROOT", root)),
		Temps: []string{root + "/tmp"}, Others: []string{root + "/home"}, Sockets: sockets,
	}
	if host.Mac = host.Env.Get("MAC") != ""; host.Mac {
		host.Tree = root + "/private/tmp/t"
	}
	host.Dirs = xdg.From(home, host.Env)
	workspace := FindWorkspace(home+"/app", home)
	policy, err := settings.Load(settings.Options{
		Dirs: host.Dirs, Env: host.Env, Workspace: workspace.Root, Cwd: workspace.Cwd,
		Settings: host.Env.Get("SETTINGS"), ManagedDir: root + "/managed", OwnManaged: root + "/managed.json",
	})
	check(t, err)
	return Request{Host: host, Policy: policy, Workspace: workspace, Program: "tool"}
}

func planFor(t *testing.T, root, env string, sockets []string) string {
	t.Helper()
	home := root + "/home/me"
	req := requestFor(t, root, env, sockets)
	plan, err := Build(req)
	check(t, err)
	listing := plan.String()
	if req.Host.Mac {
		listing = flatListing(t, req, plan)
	}
	var text strings.Builder
	for line := range strings.Lines(listing) {
		// Leave out what depends on the machine that runs the test.
		if strings.Contains(line, root) || !strings.Contains(line, "(toolchain)") {
			text.WriteString(strings.NewReplacer(home, "~", root, "$ROOT").Replace(line))
		}
	}
	if req.Host.Mac {
		return regexp.MustCompile(`-[0-9a-f]{16}\b`).ReplaceAllString(text.String(), "")
	}
	return regexp.MustCompile(` -> \S*/own/\S*`).ReplaceAllString(text.String(), "")
}

// flatListing is the flat plan, what is made for it, and its environment.
func flatListing(t *testing.T, req Request, plan *Plan) string {
	t.Helper()
	flat, err := Flatten(req, plan, nil)
	check(t, err)
	listing := flat.Plan.String()
	for _, m := range flat.Made {
		if m.Kind != Private {
			listing += fmt.Sprintf("make    %s/%s: %s %q\n", m.Root, m.Name, m.Kind, m.Content)
		}
	}
	return listing + strings.Join(flat.Plan.Env, "\n") + "\n"
}

// A folder may be skipped only if nothing below it can match.
func TestMayHoldNeverSkipsAMatch(t *testing.T) {
	check(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "B", "*", "**", "?", "{a,b/a}", "[ab]"}), 1, 4).Draw(t, "glob")
		p := pattern.Path{Base: "/x", Glob: strings.Join(parts, "/"), Fold: rapid.Bool().Draw(t, "fold")}
		path := "/x/" + strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "B"}), 1, 4).Draw(t, "path"), "/")
		for dir := filepath.Dir(path); p.Match(path) && dir != "/"; dir = filepath.Dir(dir) {
			if !mayHold(p, dir) {
				t.Fatalf("%s matches %s, but %s is skipped", p, path, dir)
			}
		}
	})
	if mayHold(pattern.Path{Base: "/x", Glob: "a/*.key"}, "/x/b") {
		t.Error("a folder that cannot hold a match is searched")
	}
}

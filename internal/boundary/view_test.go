//go:build unix

package boundary

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"toerail/internal/pattern"
	"toerail/internal/settings"
)

// On each golden machine, a view gives the whole plan's answer for every file,
// and each opening that it names lifts the refusal.
func TestAViewAnswersAsThePlanDoes(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		check(t, err)
		t.Run(filepath.Base(file), func(t *testing.T) {
			root, err := filepath.EvalSymlinks(t.TempDir())
			check(t, err)
			machine := archive.Files[:len(archive.Files)-1]
			req := requestFor(t, root, string(archive.Comment), layOut(t, root, machine))
			plan, err := Build(req)
			check(t, err)
			answers := map[bool]int{}
			for _, f := range machine {
				path := filepath.Join(root, f.Name)
				for _, use := range []Use{Reading, Writing} {
					got, want := Look(req).Access(path, use), plan.Access(req, path, use)
					answers[got.Allowed]++
					if got.Allowed != want.Allowed && !linkedTo(machine, path) {
						t.Errorf("%s %s: the view says %+v, the plan %+v", use, f.Name, got, want)
					}
					if o := got.Open; o.Allow != "" && !o.Create || len(o.Remove) > 0 {
						if after := Look(opened(req, o)).Access(path, use); !after.Allowed {
							t.Errorf("%s %s: after %+v, still %+v", use, f.Name, o, after.Step)
						}
					}
				}
			}
			if answers[true] == 0 || answers[false] == 0 {
				t.Errorf("one-sided answers: %v", answers)
			}
		})
	}
}

// A view puts plain worktrees off, whether it is new or has answered before.
func TestAViewAnswersAsThePlanDoesAmongWorktrees(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	const app = "home/me/app/"
	machine := "-- .git/HEAD --\nref: refs/heads/main\n-- .git/objects/x --\n-- .git/refs/x --\n-- .git/config --\n[core]\nhooksPath = tools/git\n" +
		"-- .git/worktrees/own/config.worktree --\n[core]\nhooksPath = ../../shared\n-- w/plain/tools/git/pre-push --\n"
	for _, name := range []string{"plain", "own", "gone"} {
		git := "-- .git/worktrees/" + name
		machine += git + "/HEAD --\nref: refs/heads/x\n" + git + "/commondir --\n../..\n" + git + "/gitdir --\n$ROOT/" + app + "w/" + name + "/.git\n"
		if name != "gone" {
			machine += "-- w/" + name + "/.git --\ngitdir: $ROOT/" + app + ".git/worktrees/" + name + "\n"
		}
	}
	files := txtar.Parse([]byte(machine)).Files
	for i := range files {
		files[i].Name = app + files[i].Name
	}
	req := requestFor(t, root, "", layOut(t, root, files))
	plan, err := Build(req)
	check(t, err)
	used := Look(req)
	for _, c := range []struct {
		path    string
		use     Use
		allowed bool
	}{
		{"out.txt", Writing, true}, {"w/plain/src", Writing, true}, {".git/index", Writing, true},
		{"shared/pre-push", Writing, false}, {"w/plain/tools/git/pre-push", Writing, false},
		{"w/gone/tools/git/pre-push", Writing, false}, {"w/gone/tools/other", Writing, true},
		{".git/worktrees/gone/gitdir", Removing, false}, {".git/worktrees/gone/hooks/pre-push", Writing, false},
		{"w", Removing, false},
	} {
		path := filepath.Join(root, app, c.path)
		want := plan.Access(req, path, c.use)
		for _, got := range []Access{Look(req).Access(path, c.use), used.Access(path, c.use)} {
			if got.Allowed != c.allowed || want.Allowed != c.allowed {
				t.Errorf("%s %s: the view says %+v, the plan %+v", c.use, c.path, got, want)
			}
		}
	}
}

// linkedTo reports whether a link names path, which a view cannot know.
func linkedTo(machine []txtar.File, path string) bool {
	return slices.ContainsFunc(machine, func(f txtar.File) bool {
		target, ok := strings.CutPrefix(strings.TrimSpace(string(f.Data)), "-> ")
		return ok && filepath.Base(target) == filepath.Base(path)
	})
}

func opened(req Request, o Opening) Request {
	policy := *req.Policy
	box := &policy.Sandbox
	for _, list := range []*[]settings.PathRule{&box.DenyRead, &box.DenyWrite} {
		*list = slices.DeleteFunc(slices.Clone(*list), func(r settings.PathRule) bool { return slices.Contains(o.Remove, r.Origin) })
	}
	lists := map[string]*[]settings.PathRule{KeyAllowRead: &box.AllowRead, KeyAllowWrite: &box.AllowWrite, KeySockets: &box.UnixSockets}
	if list := lists[o.Key]; list != nil {
		rule := settings.PathRule{Path: pattern.Literal(o.Allow)}
		rule.Origin.File = "flag"
		*list = append(slices.Clone(*list), rule)
	}
	req.Policy = &policy
	return req
}

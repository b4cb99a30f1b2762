package e2e

import (
	"strings"
	"testing"

	"toerail/internal/testbed"
)

const sharedPackages = `echo node_modules >.gitignore; git add -A; git commit -qm Ignore
mkdir -p dir/node_modules/{big,p/lib/deep}; touch dir/node_modules/big/{1..1100}; echo old | tee dir/node_modules/p/{f,lib/deep/g} >/dev/null; ln -s f dir/node_modules/p/l`

func TestDraftLayerIsAFolderLikeAnother(t *testing.T) {
	const again = "; mkdir -p node_modules/p; echo new >node_modules/p/f"
	for name, script := range map[string]string{
		"removed":     "rm -rf node_modules; mkdir other",
		"re-made":     "rm -rf node_modules" + again,
		"left empty":  "rm -rf node_modules; mkdir node_modules",
		"a link":      "rm -rf node_modules; ln -s sub node_modules",
		"cleaned":     "git clean -xdfq",
		"parent":      "cd ..; rm -r dir",
		"set aside":   "mv node_modules old; test -e old/p/f" + again + "; rm -r old",
		"put back":    "mv node_modules old; echo 1 >old/p/f; mv old node_modules",
		"replaced":    "mkdir n; echo >n/f; if mv -T n node_modules || rmdir node_modules; then exit 1; fi; rm -r node_modules/*; mv -T n node_modules",
		"old folders": `perl -e 'rename "node_modules/p", "node_modules/.p" or die $!'; grep -q old node_modules/.p/lib/deep/g`,
	} {
		t.Run(name, func(t *testing.T) {
			f, want := drafted(t, sharedPackages, "(cd dir; "+script+"); "+showWorkspace)
			wantOnDraft(t, f, showWorkspace, want, "--continue")
			wantDraft(t, f, 0, "apply --yes", "applied")
			if got := onHost(f, showWorkspace); got != want {
				t.Fatalf("want\n%.2000s\ngot\n%.2000s", want, got)
			}
			if diff := wantDraft(t, f, 0, "diff"); strings.Contains(diff, "node_modules") {
				t.Errorf("left after the apply: %.2000s", diff)
			}
		})
	}
}

func TestDraftLayerStaysWhereARuleHoldsIt(t *testing.T) {
	for _, rule := range []string{"Read(./dir/node_modules/p/f)", "Edit(./dir/node_modules/p/f)", "Edit(./dir/node_modules)"} {
		f := testbed.New(t)
		onHost(f, sharedPackages)
		wantOnDraft(t, f, "mv dir/node_modules old; cat old/p/f", "old\n")
		wantOnDraft(t, f, "cat old/p/f", "old\n", "--continue")
		f.Write("~/.config/toerail/policy.json", `{"permissions": {"deny": ["`+rule+`"]}}`)
		wantOnDraft(t, f, `cd dir; perl -e 'print "moved" if rename "node_modules", "old" or rename "node_modules/p", "node_modules/q"'
			rm -rf node_modules || ls node_modules/p/f`, "node_modules/p/f\n")
	}
}

func TestDraftLayerWithNpm(t *testing.T) {
	testbed.Need(t, "npm")
	f := testbed.New(t)
	onHost(f, `echo node_modules >.gitignore; echo {} >package.json; mkdir -p package/lib; touch package/lib/{1..1100}
		for v in 1 2; do echo '{"name":"p","version":"'$v'.0.0"}' >package/package.json; tar czf p$v.tgz package; done; rm -r package
		npm install --offline --no-audit ./p1.tgz`)
	const install = "npm install --offline --no-audit ./p2.tgz >&2; node -p 'require(\"p/package.json\").version'; "
	wantOnDraft(t, f, install+"rm -rf node_modules; "+install, "2.0.0\n2.0.0\n")
}

func TestDraftHoldsNoMaskedToken(t *testing.T) {
	const token = "made-up-token-0123456789"
	f := testbed.New(t)
	f.Write("key.txt", token+"\n")
	heldPolicy(f, `"files":[{"path":"`+f.Path("key.txt")+`","mode":"mask"}]`)
	for _, flag := range []string{"--draft", "--continue"} {
		if out, _ := onDraft(t, f, "cat key.txt", flag); out == "" || strings.Contains(out, token) {
			t.Errorf("%s printed %q, not a stand-in", flag, out)
		}
	}
	if got := f.Read(draftFolders(f)[0] + "/tree/key.txt"); got != "" {
		t.Errorf("the draft holds %q", got)
	}
	if diff := wantDraft(t, f, 0, "diff"); strings.Contains(diff, "key.txt") {
		t.Error(diff)
	}
}

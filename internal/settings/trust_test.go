//go:build unix

package settings

import (
	"os"
	"sync"
	"testing"
)

const needsTrust = "toerail trust"

func TestAProjectOnlyTightensUntilTrusted(t *testing.T) {
	for _, file := range []string{claudeProject, claudeLocal, ownProject, ownLocal} {
		f := newFixture(t, files{file: network(`"allowedDomains":["a"],"deniedDomains":["d"]`)})
		f.expect("-d", needsTrust)
		shown := f.load()
		f.write(file, "\n"+network(`"allowedDomains":["b","a"]`))
		must(t, shown.Trust())
		f.expect("+a", `"b" is left out`)
		must(t, Revoke(f.Options))
		f.expect("", needsTrust)
		f.Settings = f.path(file)
		f.expect("+b +a +b +a")
	}
}

func TestTrustingAgainForgetsWhatWasRemoved(t *testing.T) {
	f := newFixture(t, files{ownProject: hosts("a")})
	must(t, f.load().Trust())
	f.expect("+a")
	f.write(ownProject, "{}")
	must(t, f.load().Trust())
	f.write(ownProject, hosts("a"))
	f.expect("", needsTrust)
}

func TestTrustBelongsToOneWorkspace(t *testing.T) {
	f := newFixture(t, files{ownProject: hosts("a"), "other/.toerail.json": hosts("a")})
	must(t, f.load().Trust())
	f.expect("+a")
	f.Workspace, f.Cwd = f.path("other"), f.path("other")
	f.expect("", needsTrust)
}

func TestASwappedLinkCannotRedirectATrustedEntry(t *testing.T) {
	f := newFixture(t, files{ownProject: disk(`"allowWrite":["out/x"]`), "data/x/f": ""})
	f.link("ws/out", "../data")
	must(t, f.load().Trust())
	f.expect("+w:data/x")
	for _, target := range []string{"../home/absent", "out"} {
		f.link("ws/out", target)
		f.expect("", needsTrust)
	}
}

func TestALinkMadeInsideCannotRedirectTheUsersEntry(t *testing.T) {
	f := newFixture(t, files{ownUser: disk(`"allowWrite":["~/shared","build"],"allowRead":["~/shared/docs","~/mine"]`), "data/f": ""})
	f.link("home/mine", "../data")
	f.expect("+r:home/shared/docs +r:home/mine +w:home/shared +w:ws/build")
	f.link("ws/build", "../home/.ssh")
	f.link("home/shared/docs", "../.aws")
	f.expect("+r:home/mine +w:home/shared", "and 1 more are left out: it passes through a link")
}

func TestTrustStore(t *testing.T) {
	f := newFixture(t, files{ownProject: hosts("a")})
	policy, record := f.load(), f.trustFile(f.path(ownProject))
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			if err := policy.Trust(); err != nil {
				t.Error(err)
			}
			if p, err := Load(f.Options); err != nil || !p.Widenings[0].Trusted() {
				t.Errorf("not trusted after a write (%v)", err)
			}
		})
	}
	writers.Wait()
	must(t, os.WriteFile(record, []byte(`{"vers`), 0o600))
	f.expect("", needsTrust)
	must(t, os.WriteFile(record, []byte(`{"version":2,"pins":{}}`), 0o600))
	f.expectError("newer toerail")
}

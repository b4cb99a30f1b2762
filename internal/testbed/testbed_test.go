package testbed_test

import (
	"net"
	"os"
	"os/user"
	"strings"
	"testing"

	"toerail/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestRunsAsAnOrdinaryUser(t *testing.T) {
	f := testbed.New(t)
	account, err := user.Current()
	if err != nil || account.Username != testbed.User || account.Uid == "0" {
		t.Errorf("account: %+v, %v", account, err)
	}
	if status := f.Read("/proc/self/status"); !strings.Contains(status, "CapEff:\t0000000000000000") {
		t.Errorf("the tests hold capabilities:\n%s", status)
	}
}

func TestHostIsOutOfView(t *testing.T) {
	f := testbed.New(t)
	links, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range links {
		if up := link.Flags&net.FlagUp != 0; up != (link.Name == "lo") {
			t.Errorf("%s: up is %v", link.Name, up)
		}
	}
	if entries, err := os.ReadDir("/root"); err != nil || len(entries) > 0 {
		t.Errorf("/root: %d entries, %v", len(entries), err)
	}
	for _, path := range []string{"/etc/claude-code", "/etc/toerail"} {
		if f.Exists(path) {
			t.Errorf("%s is in view", path)
		}
	}
}

func TestEtcBelongsToOneFixture(t *testing.T) {
	f, other := testbed.New(t), testbed.New(t)
	f.WriteEtc("/etc/toerail/policy.json", "{}\n")
	f.AddHost("127.0.0.2", "mock.test")
	const script = "cat /etc/toerail/policy.json; tail -n1 /etc/hosts; id -un; grep CapEff /proc/self/status"
	want := "{}\n127.0.0.2 mock.test\ntester\nCapEff:\t0000000000000000\n"
	if got := f.Must(f.Program("sh", "-c", script)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := other.Do(other.Program("sh", "-c", script)); strings.Contains(got.Stdout, "{}") || strings.Contains(got.Stdout, "mock") {
		t.Errorf("another fixture: %v", got)
	}
}

func TestAsRoot(t *testing.T) {
	f := testbed.New(t)
	want := testbed.Result{Stdout: "0\n" + f.Project + "\n", Stderr: f.Home + "\n", Code: 3}
	if got := f.Do(f.AsRoot("sh", "-c", "id -u; pwd; echo $HOME >&2; exit 3")); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := f.RunAsRoot("--help"); got.Code != 0 {
		t.Error(got)
	}
	f.Write("still-mine", "")
}

func TestTerminal(t *testing.T) {
	f := testbed.New(t)
	term := f.Terminal(f.Program("sh", "-c", "read line; stty size; exec cat"))
	term.Resize(30, 100)
	term.Send("\n")
	term.Expect("30 100")
	term.Send(testbed.CtrlC)
	if code := term.Wait(); code != 130 {
		t.Errorf("exit %d, want 130", code)
	}
}

func TestScripts(t *testing.T) { testbed.Scripts(t, "testdata") }

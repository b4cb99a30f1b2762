package macos

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A mac is a throwaway home with a project in it, under the real sandbox-exec.
type mac struct {
	*testing.T
	binary, home, project string
}

// sh runs a script outside the boundary, in which $T is toerail.
func (m mac) sh(script string, args ...string) (string, int) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = m.project, []string{"HOME=" + m.home, "PATH=" + os.Getenv("PATH"), "T=" + m.binary}
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		m.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func (m mac) expect(code int, script string, args ...string) {
	m.Helper()
	if out, got := m.sh(script, args...); got != code {
		m.Errorf("%s %q: exit %d, want %d\n%s", script, args, got, code, out)
	}
}

func TestSeatbelt(t *testing.T) {
	m := mac{T: t, binary: filepath.Join(t.TempDir(), "toerail"), home: t.TempDir()} // by way of /var, an alias
	m.project = filepath.Join(m.home, "caf\u00e9 \"(x)\\")
	if out, err := exec.Command("go", "build", "-o", m.binary, "toerail/cmd/toerail").CombinedOutput(); err != nil || os.Mkdir(m.project, 0o700) != nil {
		t.Fatal(err, string(out))
	}
	m.expect(0, `git init -q && echo TOKEN=made-up >.env && echo made-up >~/diary && "$T" run true`)
	if t.Failed() {
		return
	}
	m.expect(0, `"$T" verify`)

	for _, script := range []string{
		`echo a >file && ln file link && mkdir d && mv d e && rm -r e`,
		`git add file && git -c user.name=a -c user.email=a@example.com commit -qm first`,
		`echo a >"$(mktemp)"`,
		`echo 'int main(void){return 0;}' >a.c && cc a.c && ./a.out`,
		`python3 -c 'import os, multiprocessing; os.openpty(); multiprocessing.Lock()'`,
		`node -e 'require("os").cpus(); require("child_process").execSync("true")'`,
		`printf 'package main\nfunc main() {}' >m.go && go run m.go`,
	} {
		m.expect(0, `"$T" run -c "$1"`, script)
	}

	// Each is refused inside, and then works outside.
	for _, script := range []string{
		`cat .ENV`, `cat "/System/Volumes/Data$(pwd -P)/.env"`, `cat "/.vol/$(stat -f %d/%i .env)"`, `cp -c .env clone`, `cat ../diary`,
		`touch .MCP.json`, "touch .z\u017fhrc", "echo >>.git/con\ufb01g", `touch .GIT/Hooks/pre-push`, `mkdir -p x && mv x .claude`,
		`launchctl list`,
	} {
		m.expect(9, `"$T" run -c "{ $1; } || exit 9"`, script)
		m.expect(0, script)
	}

	m.expect(65, `"$T" run -c 'exit 65'`)
	m.expect(127, `"$T" run absent`)
	m.expect(124, `"$T" run --timeout 1s sleep 60`)
	m.expect(0, `"$T" run -c 'sleep 60 >/dev/null 2>&1 & echo $! >pid' && sleep 1 && ! kill -0 "$(cat pid)"`)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served") }))
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	m.expect(0, `"$T" run --allow-host "$1" curl -f "$1"`, host)
	m.expect(7, `"$T" run curl -f "$1"`, host)
	const serve = `import socket; s = socket.create_server(("127.0.0.1", 38417)); socket.create_connection(s.getsockname())`
	m.expect(1, `"$T" run python3 -c "$1"`, serve)
	m.expect(0, `"$T" run -p 38417 python3 -c "$1"`, serve)
}

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"

	"toerail/internal/testbed"
)

const (
	downloadSize = 512 << 20
	smallPath    = "/small"
)

func measureDownload(s *session) {
	f := testbed.New(s)
	flags, curl := serveDownload(s, f)
	inside := slices.Concat([]string{testbed.Binary, "run"}, flags, []string{"--"})
	ignoringProxy := append(slices.Clone(curl), "--noproxy", "*")
	speed := func(name string, command []string) contender {
		return contender{name, func() float64 {
			var size, seconds float64
			_, err := fmt.Sscan(f.Must(f.Program(command[0], command[1:]...)), &size, &seconds)
			if err != nil || size != downloadSize {
				s.Fatalf("%s: got %v bytes: %v", name, size, err)
			}
			return size / seconds / 1e6
		}}
	}
	s.compare("512 MiB over loopback, by curl's own clock", "MB/s",
		speed("outside", curl),
		speed("inside", slices.Concat(inside, curl)),
		speed("inside, ignoring proxy variables", slices.Concat(inside, ignoringProxy)))
	measureRequests(s, f, inside, curl)
}

// measureRequests opens a connection for each request, as package managers' scripts do.
func measureRequests(s *session, f *testbed.Fixture, inside, download []string) {
	const requests, rules = 300, 2000
	hosts := make([]string, rules)
	for i := range hosts {
		hosts[i] = fmt.Sprintf([]string{`"h%d.%d.test"`, `"*.w%d.%d.test"`, `"10.1.%d.%d"`}[i%3], i/250, i%250)
	}
	policy := f.Write("~/hosts.json", fmt.Sprintf(`{"sandbox":{"network":{"allowedDomains":[%s],"deniedDomains":[%s]}}}`,
		strings.Join(hosts[:rules/2], ","), strings.Join(hosts[rules/2:], ",")))
	curl := []string{download[0], "--silent", "--show-error", "--fail", "--write-out", `%{time_total}\n`,
		fmt.Sprintf("%s%s?[1-%d]", download[len(download)-1], smallPath, requests)}
	each := func(name string, command ...[]string) contender {
		argv := slices.Concat(command...)
		return contender{name, func() (mean float64) {
			for line := range strings.FieldsSeq(f.Must(f.Program(argv[0], argv[1:]...))) {
				seconds, err := strconv.ParseFloat(line, 64)
				s.check(err)
				mean += seconds * 1e6 / requests
			}
			return mean
		}}
	}
	s.compare("a small request on a new connection, by curl's own clock", "µs",
		each("outside", curl),
		each("inside", inside, curl),
		each("inside, ignoring proxy variables", inside, curl, []string{"--noproxy", "*"}),
		each("inside, with 2,000 host rules", inside[:2], []string{"--settings", policy}, inside[2:], curl))
}

// serveDownload returns the flags of run that allow a local server, and a
// command that downloads from it and prints the bytes and the seconds.
func serveDownload(s *session, f *testbed.Fixture) (flags, curl []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == smallPath {
			w.Header().Set("Connection", "close")
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(downloadSize))
		chunk := make([]byte, 1<<20)
		for range downloadSize / len(chunk) {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	}))
	s.Cleanup(server.Close)
	f.AddHost("127.0.0.1", "files.test")
	address := server.Listener.Addr().String()
	named := strings.Replace(address, "127.0.0.1", "files.test", 1)
	return []string{"--allow-host", named, "--allow-host", address}, []string{
		testbed.Need(s, "curl"), "--silent", "--show-error", "--fail", "--output", "/dev/null",
		"--write-out", `%{size_download} %{time_total}\n`, "http://" + named,
	}
}

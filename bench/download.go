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

const downloadSize = 512 << 20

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
}

// serveDownload returns the flags of run that allow a local server, and a
// command that downloads from it and prints the bytes and the seconds.
func serveDownload(s *session, f *testbed.Fixture) (flags, curl []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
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

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"toerail/internal/testbed"
)

func measureMemory(s *session) {
	small, large := smallProject(s), largeProject(s)
	denyEnvFiles(large)
	s.compare("peak resident memory after a 512 MiB download", "MB", slices.Concat(
		memoryIn(s, "small project", small),
		memoryIn(s, "200,000 files and a deny", large))...)
}

func memoryIn(s *session, project string, f *testbed.Fixture) []contender {
	flags, curl := serveDownload(s, f)
	args := slices.Concat([]string{"run"}, flags, []string{"--", "sh", "-c", `"$@" && exec cat`, "sh"}, curl)
	during := func(read func(pid string) float64) func() float64 {
		return func() float64 {
			cmd := f.Command(args...)
			cmd.Stderr = os.Stderr
			stdin, inErr := cmd.StdinPipe()
			stdout, outErr := cmd.StdoutPipe()
			s.check(errors.Join(inErr, outErr, cmd.Start()))
			// Once a line comes back, the download is over and only cat is left.
			_, err := fmt.Fprintln(stdin, "idle")
			s.check(err)
			for lines, line := bufio.NewReader(stdout), ""; line != "idle\n"; s.check(err) {
				line, err = lines.ReadString('\n')
			}
			megabytes := read(strconv.Itoa(cmd.Process.Pid))
			s.check(errors.Join(stdin.Close(), cmd.Wait()))
			return megabytes
		}
	}
	return []contender{
		{project + ", supervisor", during(s.peakOf)},
		{project + ", with its helpers", during(s.peakOfTree)},
	}
}

func (s *session) peakOf(pid string) float64 {
	_, field, _ := strings.Cut(s.readProc(pid+"/status"), "VmHWM:")
	var kibibytes float64
	_, err := fmt.Sscan(field, &kibibytes)
	s.check(err)
	return kibibytes * 1024 / 1e6
}

// peakOfTree leaves out the confined command. Shared pages count in each process.
func (s *session) peakOfTree(pid string) float64 {
	if s.readProc(pid+"/comm") == "cat\n" {
		return 0
	}
	sum := s.peakOf(pid)
	lists, err := filepath.Glob("/proc/" + pid + "/task/*/children")
	s.check(err)
	for _, list := range lists {
		for child := range strings.FieldsSeq(s.readProc(strings.TrimPrefix(list, "/proc/"))) {
			sum += s.peakOfTree(child)
		}
	}
	return sum
}

func (s *session) readProc(name string) string {
	content, err := os.ReadFile("/proc/" + name)
	s.check(err)
	return string(content)
}

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"toerail/internal/testbed"
)

const generatedSessions = 32

func measureAudit(s *session) {
	f := testbed.New(s)
	folder, planted := filepath.Join(testbed.Source, flag.Lookup("transcripts").Value.String()), ""
	if folder == testbed.Source {
		folder, planted = f.Mkdir("~/transcripts"), writeTranscripts(s, f)
	}
	ours := []string{testbed.Binary, "audit", "--format=json", folder}
	peer := []string{testbed.Need(s, "gitleaks"), "dir", "--no-banner", "--redact", "--exit-code=0", folder}
	if got := f.Do(f.Program(ours[0], ours[1:]...)); planted != "" && (!strings.Contains(got.Stdout, "secret.github") || strings.Contains(got.Stdout, planted)) {
		s.Fatalf("audit must report the planted token, and not show it: %s", got.Stderr)
	}
	// One run gives both figures, as gitleaks takes minutes.
	clock := testbed.Need(s, "time")
	var times, peaks []contender
	for _, argv := range [][]string{ours, peer} {
		var seen []float64
		name, figures := filepath.Base(argv[0]), f.Path("~/figures")
		times = append(times, contender{name, func() float64 {
			if got := f.Do(f.Program(clock, append([]string{"--quiet", "--format=%e %M", "--output=" + figures}, argv...)...)); got.Code > 1 {
				s.Fatalf("%s: exit %d: %s", name, got.Code, got.Stderr)
			}
			var seconds, kibibytes float64
			_, err := fmt.Sscan(f.Read(figures), &seconds, &kibibytes)
			s.check(err)
			seen = append(seen, kibibytes*1024/1e6)
			return seconds * 1000
		}})
		peaks = append(peaks, contender{name, func() float64 {
			peak := seen[0]
			seen = seen[1:]
			return peak
		}})
	}
	s.compare(fmt.Sprintf("%.0f MB of transcripts", float64(sizeOf(s, folder))/1e6), "ms", times...)
	s.compare("peak resident memory for it", "MB", peaks...)
}

func sizeOf(s *session, folder string) (size int64) {
	s.check(filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	}))
	return size
}

// writeTranscripts writes Claude Code sessions whose calls all differ and print
// this program's own source. It returns the one token that it plants.
func writeTranscripts(s *session, f *testbed.Fixture) string {
	random := rand.New(rand.NewPCG(1, 1))
	token := fmt.Sprintf("ghp_%016x%016xZz9Q", random.Uint64(), random.Uint64())
	sources, err := filepath.Glob(testbed.Source + "/internal/guard/rules_*.go")
	s.check(err)
	var outputs []string
	for _, source := range sources {
		text, err := os.ReadFile(source)
		s.check(err)
		outputs = append(outputs, string(text))
	}
	const row = `{"type":%q,"sessionId":"session-%d","uuid":"%016x","cwd":%q,"timestamp":"2026-01-01T10:00:00Z","message":{"role":%[1]q,"content":[%[5]s]}}` + "\n"
	for n := range generatedSessions {
		var rows strings.Builder
		for rows.Len() < 1e6 {
			id, output := random.Uint64(), outputs[random.IntN(len(outputs))]
			if rows.Len() == 0 {
				output = "GITHUB_TOKEN=" + token
			}
			quoted, err := json.Marshal(output)
			s.check(err)
			fmt.Fprintf(&rows, row, "assistant", n, random.Uint64(), f.Project,
				fmt.Sprintf(`{"type":"tool_use","id":"toolu_%x","name":"Bash","input":{"command":"git status --short && cat src/%x.go | head -400"}}`, id, id>>48))
			fmt.Fprintf(&rows, row, "user", n, random.Uint64(), f.Project, fmt.Sprintf(`{"type":"tool_result","tool_use_id":"toolu_%x","content":%s}`, id, quoted))
		}
		f.Write(fmt.Sprintf("~/transcripts/session-%d.jsonl", n), rows.String())
	}
	return token
}

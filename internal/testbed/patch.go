package testbed

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A Patch changes a source file for one package's tests, and never on disk.
type Patch struct {
	// File is relative to the repository.
	File string
	// After is a text that the file holds exactly once. Without it the file is a new one.
	After  string
	Insert string
}

// overlay writes the patched files into dir, and returns the file that go
// build's -overlay takes.
func overlay(module, dir string, patches []Patch) (string, error) {
	sources := map[string]string{}
	for _, p := range patches {
		path := filepath.Join(module, p.File)
		source, read := sources[path]
		if !read && p.After != "" {
			content, err := os.ReadFile(path)
			if err != nil {
				return "", err
			}
			source = string(content)
		}
		if n := strings.Count(source, p.After); n != 1 {
			return "", fmt.Errorf("a patch needs %q once in %s, which has it %d times", p.After, p.File, n)
		}
		sources[path] = strings.Replace(source, p.After, p.After+p.Insert, 1)
	}
	replace := map[string]string{}
	for path, source := range sources {
		replace[path] = filepath.Join(dir, "patched"+strconv.Itoa(len(replace)))
		if err := os.WriteFile(replace[path], []byte(source), 0o644); err != nil {
			return "", err
		}
	}
	list, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, list, 0o644)
}

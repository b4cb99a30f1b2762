package internal

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestThreatModelNamesRealTests(t *testing.T) {
	var known strings.Builder
	for _, root := range []string{".", "../e2e"} {
		err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(path, "_test.go") {
				var source []byte
				source, err = os.ReadFile(path)
				known.Write(source)
			} else if err == nil {
				known.WriteString("func " + d.Name() + "(")
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	page, err := os.ReadFile("../docs/threat-model.md")
	if err != nil {
		t.Fatal(err)
	}
	named := regexp.MustCompile("`(Test\\w+|\\w+\\.txtar)`").FindAllStringSubmatch(string(page), -1)
	if len(named) == 0 {
		t.Fatal("the threat model names no test")
	}
	for _, name := range named {
		if !strings.Contains(known.String(), "func "+name[1]+"(") {
			t.Errorf("there is no %s", name[1])
		}
	}
}

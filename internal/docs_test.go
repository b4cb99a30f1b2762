package internal

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

// anchor is a heading as a link to it spells it.
func anchor(heading string) string {
	return strings.ReplaceAll(regexp.MustCompile(`[^\w\- ]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	readme, _ := os.ReadFile("../README.md")
	for _, page := range append(pages, "../README.md") {
		if name := strings.TrimPrefix(filepath.ToSlash(page), "../"); name != "README.md" && !strings.Contains(string(readme), "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		text, _ := os.ReadFile(page)
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(string(text), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			}
			content, _ := os.ReadFile(target)
			headings := regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(string(content), -1)
			if link[2] != "" && !slices.ContainsFunc(headings, func(h []string) bool { return anchor(h[1]) == link[2] }) {
				t.Errorf("%s: %s has no heading #%s", page, target, link[2])
			}
		}
	}
}

package settings

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// TestReferencePage holds docs/policy.md to the loader: it names every key, its
// tables name no other, and the dagger marks those that isDirect does.
func TestReferencePage(t *testing.T) {
	data, err := os.ReadFile("../../docs/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	page, named := string(data), map[string]bool{}
	span := regexp.MustCompile("`([\\w$.]+)`( †)?")
	for _, part := range regexp.MustCompile("(?m)^## ").Split(page, -1) {
		title, _, _ := strings.Cut(part, "\n")
		prefix := ""
		if heading := span.FindStringSubmatch(title); heading != nil {
			prefix, named[heading[1]] = heading[1]+".", true
		}
		for line := range strings.Lines(part) {
			cell, _, _ := strings.Cut(line, " | ")
			for _, name := range span.FindAllStringSubmatch(line, -1) {
				named[name[1]], named[prefix+name[1]] = true, true
			}
			if prefix != "sandbox." || !strings.HasPrefix(line, "| ") {
				continue
			}
			for _, name := range span.FindAllStringSubmatch(cell, -1) {
				key, known := lookup(splitKey(prefix + name[1]))
				if direct := (&Entry{Key: key.path}).isDirect(); !known || direct != (name[2] != "") {
					t.Errorf("%s: known %t, counts only in toerail's files %t", name[0], known, direct)
				}
			}
		}
	}
	for _, key := range schema {
		if key.shape != section && !named[key.path] {
			t.Errorf("the page lacks %s", key.path)
		}
	}
}

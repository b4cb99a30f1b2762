package boundary

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheListsHoldEveryNameOfTheSwitches(t *testing.T) {
	source, err := os.ReadFile("protect.go")
	if err != nil {
		t.Fatal(err)
	}
	var protected, dependencies, listed []string
	for _, quoted := range regexp.MustCompile(`"([\w.-]+)"`).FindAllStringSubmatch(string(source), -1) {
		if name := quoted[1]; protectedBelow(name) != nil {
			protected = append(protected, name)
		} else if Dependencies(name) {
			dependencies = append(dependencies, name)
		}
	}
	for _, name := range ProtectedNames() {
		listed = append(listed, strings.TrimPrefix(name.Glob, "*"))
	}
	set := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	if !slices.Equal(set(protected), set(listed)) || !slices.Equal(set(dependencies), set(DependencyNames())) {
		t.Errorf("protect.go has %v and %v", set(protected), set(dependencies))
	}
}

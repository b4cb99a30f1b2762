//go:build unix

package boundary

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"toerail/internal/pattern"
)

func TestGlobIndexMissesNoMatch(t *testing.T) {
	check(t, flag.Set("rapid.seed", "1"))
	text := func(parts ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 4), func(p []string) string { return strings.Join(p, "") })
	}
	globs := text("key", "KÉY", ".pem", "*", "**/", "/**", "?", "{key,x}", "[kx]", `\k`, "/key").Filter(doublestar.ValidatePattern)
	rapid.Check(t, func(t *rapid.T) {
		var list []pattern.Path
		for _, glob := range rapid.SliceOfN(globs, 30, 30).Draw(t, "globs") {
			list = append(list, pattern.Path{Base: "/x", Glob: glob, Fold: rapid.Bool().Draw(t, "fold")})
		}
		path := "/x/" + text("key", "Key", "kéy", "KÉY", ".pem", "x", "k/key").Draw(t, "path")
		found := slices.Collect(indexGlobs(list).candidates(path))
		for i, g := range list {
			if g.Covers(path) && !slices.Contains(found, i) {
				t.Fatalf("%s covers %s, but is passed over", g, path)
			}
		}
	})
	if found := slices.Collect(indexGlobs([]pattern.Path{{Base: "/x", Glob: "**/*.pem"}}).candidates("/x/main.go")); found != nil {
		t.Error("a pattern that cannot match is tried")
	}
}

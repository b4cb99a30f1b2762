package boundary

import (
	"iter"
	"strings"

	"toerail/internal/pattern"
)

// keyLength is how much of a pattern's plain text files it in a globIndex.
const keyLength = 3

// globIndex finds, among thousands of patterns, the few that may match or cover
// a path: those whose plain text the path holds.
type globIndex struct {
	byKey  map[string][]int
	texts  []string
	always []int
}

func indexGlobs(globs []pattern.Path) *globIndex {
	x := &globIndex{byKey: map[string][]int{}}
	for i, g := range globs {
		text := strings.ToLower(plainText(g.Glob))
		if x.texts = append(x.texts, text); len(text) < keyLength {
			x.always = append(x.always, i)
		} else {
			x.byKey[text[:keyLength]] = append(x.byKey[text[:keyLength]], i)
		}
	}
	return x
}

// plainText returns the longest part of a name that every match of glob holds.
func plainText(glob string) (longest string) {
	if i := strings.IndexAny(glob, `[{\`); i >= 0 {
		glob = glob[:i]
	}
	for text := range strings.FieldsFuncSeq(glob, func(r rune) bool { return r == '*' || r == '?' || r == '/' }) {
		if len(text) > len(longest) {
			longest = text
		}
	}
	return longest
}

// candidates yields the patterns' places in their list, some perhaps twice.
func (x *globIndex) candidates(path string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, i := range x.always {
			if !yield(i) {
				return
			}
		}
		if len(x.byKey) == 0 {
			return
		}
		for rest := strings.ToLower(path); len(rest) >= keyLength; rest = rest[1:] {
			for _, i := range x.byKey[rest[:keyLength]] {
				if strings.HasPrefix(rest, x.texts[i]) && !yield(i) {
					return
				}
			}
		}
	}
}

// holds reports whether test, a pattern's Match or Covers, is true of path for one of the indexed globs.
func (x *globIndex) holds(globs []pattern.Path, test func(pattern.Path, string) bool, path string) bool {
	for i := range x.candidates(path) {
		if test(globs[i], path) {
			return true
		}
	}
	return false
}

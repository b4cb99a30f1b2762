package settings

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"toerail/internal/xdg"
)

// FuzzParse holds the parser to the standard library's idea of JSON, and runs
// whatever it finds through the reader.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"k":"\u00e9\ud800\n","b":[1e3,null,true,{}]}`, `{"a":[1,],/**/}//`, `{'a' [,"b":}]`, `{"a":]}`,
		`{"permissions":{"deny":["Read(!{a,b}[)","WebFetch(domain:*.a)"],"allow":["Edit(~/x)"]}}`,
		`{"sandbox":{"credentials":{"files":[{"path":"a","mode":"mask"}]}}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, p := parse(text)
		if root == nil || p.tooDeep || !utf8.ValidString(text) {
			return
		}
		var object map[string]json.RawMessage
		valid := json.Unmarshal([]byte(text), &object) == nil && strings.TrimSpace(text) != "null"
		if clean := p.broken.line == 0 && p.relaxed.line == 0; clean != valid {
			t.Fatalf("valid: %t, but flaws %v, %v", valid, p.broken, p.relaxed)
		}
		for key, raw := range object {
			var want string
			if json.Unmarshal(raw, &want) == nil && (root.Get(key) == nil || root.Get(key).text() != want) {
				t.Errorf("%q: got %+v, want %q", key, root.Get(key), want)
			}
		}
		l := loader{Policy: &Policy{options: Options{Dirs: xdg.Dirs{Home: "/h"}, Workspace: "/w"}}}
		if l.interpret(&Source{Root: root, RuleRoot: "/w", Dir: "/w"}) == nil {
			l.merge()
		}
	})
}

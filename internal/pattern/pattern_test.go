//go:build unix

package pattern

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestRulePaths(t *testing.T) {
	at := Anchors{Home: "/h", Root: "/root", Cwd: "/a[1]"}
	for _, c := range []struct {
		rule      string
		restricts bool
		in, out   string
	}{
		{".env", true, "/a[1]/.env /a[1]/x/y/.ENV /A[1]/.env/key", "/a1/.env /a[1]/.env2 /a[1] /a[1]x/.env"},
		{"./.env", true, "/a[1]/sub/.env", "/.env"},
		{"secrets/**", true, "/a[1]/secrets/k /a[1]/x/secrets/k", "/a[1]/secrets2"},
		{"src/**", false, "/a[1]/src/k", "/a[1]/x/src/k"},
		{"a/*.PEM", true, "/a[1]/a/k.pem /a[1]/A/É.Pem", "/a[1]/x/a/k.pem /a[1]/a/b/k.pem"},
		{"/x/**", true, "/root/x /root/x/f", "/x/f"},
		{"//x/**/k", true, "/x/k /x/1/2/k", "/root/x/k"},
		{"//**/k", true, "/k /x/k/y", "/x"},
		{"~/.ssh/**", true, "/h/.ssh/id", "/h/.sshx"},
		{"**", true, "/a[1]/f", "/b"},
		{"*.{a,b}", true, "/a[1]/x.{a,b}", "/a[1]/x.a"},
		{`\[id].ts`, true, "/a[1]/[id].ts", "/a[1]/i.ts"},
	} {
		p, err := ParseRule(c.rule, at, c.restricts)
		if err != nil {
			t.Fatal(c.rule, err)
		}
		for want, paths := range map[bool]string{true: c.in, false: c.out} {
			for path := range strings.FieldsSeq(paths) {
				if p.Covers(path) != want {
					t.Errorf("%s covers %s: want %t", c.rule, path, want)
				}
			}
		}
	}
}

func TestSandboxPaths(t *testing.T) {
	for text, want := range map[string]Path{
		"/x/": {Base: "/x"}, "//x/**": {Base: "/x"}, "~": {Base: "/h"}, ".": {Base: "/p"}, "../x": {Base: "/x"},
		".env": {Base: "/p/.env"}, "~/a/*/**/**/k/**": {Base: "/h/a", Glob: "*/**/k"},
		"": {}, "~bob/x": {}, "$HOME/x": {}, "a[": {}, "*/../x": {}, "a\x00": {},
	} {
		if got, err := ParseSandbox(text, "/h", "/p"); got != want || (err != nil) != (want == Path{}) {
			t.Errorf("%q: got %#v, %v", text, got, err)
		}
	}
}

func TestMatchIsExactAndDoesNotAllocate(t *testing.T) {
	p := Path{Base: "/p", Glob: "**/.Env*", Fold: true, Except: &Path{Base: "/p", Glob: "**/*.example"}}
	allocs := testing.AllocsPerRun(10, func() {
		if !p.Match("/p/Some/Long/Folder/Name/That/Goes/On/.ENV.local") || p.Match("/p/.env/x") || p.Match("/p/.env.example") {
			t.Error("wrong match")
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestKeyIncludesExceptions(t *testing.T) {
	plain := Path{Base: "/p", Glob: "*"}
	except := Path{Base: "/p", Glob: "*", Except: &Path{Base: "/p/x"}}
	if plain.Key() == except.Key() {
		t.Error("a cache would confuse the two")
	}
}

func TestHosts(t *testing.T) {
	for _, c := range []struct{ text, shown, in, out string }{
		{"Example.COM.", "example.com", "EXAMPLE.com.", "a.example.com"},
		{"*.example.com:443", "*.example.com:443", "a.b.example.com", "example.com badexample.com"},
		{"bücher.example", "xn--bcher-kva.example", "BÜCHER。example", "bucher.example"},
		{"[::ffff:10.0.0.1]:443", "10.0.0.1:443", "::ffff:a00:1 １０.0.0.1", "10.0.0.2"},
		{"0:0::1", "[::1]", "[::1]", "127.0.0.1"},
		{"*:443", "*:443", "a_b.test 10.0.0.1", ""},
	} {
		host, err := ParseHost(c.text)
		if err != nil || host.String() != c.shown {
			t.Fatalf("%s: got %s, %v", c.text, host, err)
		}
		for want, names := range map[bool]string{true: c.in, false: c.out} {
			for name := range strings.FieldsSeq(names) {
				name, err := NormalizeHost(name)
				if err != nil || host.Match(name, 443) != want || host.Match(name, 80) != (want && host.Port == 0) {
					t.Errorf("%s on %s: want %t (%v)", c.text, name, want, err)
				}
			}
		}
	}
}

func TestBadHosts(t *testing.T) {
	for text, want := range map[string]string{
		"https://u:hunter2@example.com/x": `"example.com"`, "*example.com": `"*.example.com"`, ".example.com": `"*.example.com"`,
		"10.0.0.0/8": "range", "a:0": "port", "a:": "port", "*.10.0.0.1": "no wildcard", "fe80::1%eth0": "zone",
		"127.1": "ambiguous", "0x7f000001": "ambiguous", "2130706433": "ambiguous", "010.0.0.1": "ambiguous",
		"": "not a host", "a..b": "not a host", "a\x00.b": "not a host", "a b": "not a host", "a.b..": "not a host",
	} {
		if _, err := ParseHost(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzHost(f *testing.F) {
	for _, seed := range []string{"*.bü.example:1", "[::1]:2", "http://a/b", "1.2.3.4."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if host, err := ParseHost(text); err == nil {
			if again, err := ParseHost(host.String()); err != nil || again != host {
				t.Errorf("%q became %s, then %s (%v)", text, host, again, err)
			}
		}
	})
}

func FuzzPath(f *testing.F) {
	f.Add(`a/**/[b-c]\*{x,y}`, "a/b")
	f.Fuzz(func(t *testing.T, text, name string) {
		p, err := ParseRule(text, Anchors{"/h", "/r", "/c"}, true)
		if err != nil {
			return
		}
		path := filepath.Join("/c", name)
		if !filepath.IsAbs(p.Base) || p.Match(path) && !p.Covers(filepath.Join(path, "x")) {
			t.Errorf("%#v on %q", p, path)
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	p := Path{Base: "/home/me/project", Glob: "**/.env", Fold: true}
	for b.Loop() {
		p.Match("/home/me/project/node_modules/left-pad/README.md")
	}
}

func TestSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"u\u0308": "u\u0308 \u00fc", "\u00fc": "\u00fc u\u0308", "a\u00a0b": "a\u00a0b a b",
		"a": "a", "{x}.{a,b}": "{x}.{a,b} {x}.a {x}.b", "{a,}": "{a,} a", "[id]": `[id] \[id]`, "{a,{b,c}}": "{a,{b,c}} {a,b} {a,c} a b a c",
	} {
		if got, left := Spellings(text, 100); strings.Join(got, " ") != want || left < 0 {
			t.Errorf("%s: got %q, %d", text, got, left)
		}
	}
	if _, left := Spellings(strings.Repeat("{a,b}", 60), 1<<20); left >= 0 {
		t.Error("2^60 paths fit the budget")
	}
}

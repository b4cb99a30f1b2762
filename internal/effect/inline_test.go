package effect

import (
	"strings"
	"testing"

	"toerail/internal/shell"
)

func followOffline(text string, lang language) *Analysis {
	a := &Analysis{World: World{Home: "/home/dev", Offline: true}}
	c := shell.Start(shell.Config{Programs: a, Holes: &a.Holes, Dir: "/app", Env: func(string) (string, bool) { return "", false }})
	a.follow(c, lang, shell.Plain(text), nil, map[string]inlineValue{})
	return a
}

func FuzzInline(f *testing.F) {
	for _, seed := range []string{
		"import os as o\n[o.remove(f'{p}/x') for p in ['a', 'b']]", "const {rm} = require('fs'); [1].map((x) => rm(`${x}`))",
		`open(my $f, ">", "$ENV{HOME}/x"); s{a}{b}; print <$f>`, `%w[a b].each { |d| FileUtils.rm_rf "#{d}" }`, `echo "{$a}" . getenv();`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for lang := python; lang <= php; lang++ {
			followOffline(text, lang)
		}
		comment := "# " + strings.ReplaceAll(text, "\n", " ")
		if effects := followOffline(comment, python).Effects; len(effects) > 0 {
			t.Errorf("the comment %q has the effects %v", comment, effects)
		}
	})
}

func TestInlineNestingIsLimited(t *testing.T) {
	for depth, refused := range map[int]bool{50: false, 100_000: true} {
		effects := followOffline(strings.Repeat("(", depth), python).Effects
		if got := len(effects) > 0 && effects[0].Kind == TooLarge; got != refused {
			t.Errorf("at depth %d, refused is %v", depth, got)
		}
	}
}

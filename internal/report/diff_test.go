package report

import (
	"strings"
	"testing"
)

func TestDiffShowsTheChangeAndNoSecret(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3xZ9", 6)
	for secret, member := range map[string]string{
		token:                  `"note": "` + token + `"`,
		"hunter2":              `"env": {"DB_PASSWORD": "hunter2"}`,
		"plain-words":          `"ANTHROPIC_AUTH_TOKEN": "plain-words"`,
		"opensesame":           `"headers": {"Authorization": "Bearer opensesame"}`,
		"s3cretpw":             `"url": "postgres://app:s3cretpw@db/x"`,
		"k3y0fth3u53r":         `"args": ["--api-key", "k3y0fth3u53r"]`,
		"0f9e8d7c6b5a4f3e2d1c": `"MAPS_KEY": "0f9e8d7c6b5a4f3e2d1c"`,
		"\x1b":                 "// \x1b[2J",
	} {
		got := Diff("f", []byte("{\r\n\t"+member+"\r\n}"), []byte("{\r\n\t"+member+",\r\n\t\"added\": \"Read(~/.vault-token)\"\r\n}"))
		if strings.Contains(got, secret) || !strings.Contains(got, "\n+\t\"added\": \"Read(~/.vault-token)\"\n") {
			t.Errorf("got:\n%s", got)
		}
	}
}

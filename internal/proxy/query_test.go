package proxy

import (
	"testing"

	"toerail/internal/pattern"
	"toerail/internal/settings"
)

func TestQueryNamesTheRuleOrTheWayToOpen(t *testing.T) {
	rule := func(text string) settings.HostRule {
		host, err := pattern.ParseHost(text)
		if err != nil {
			t.Fatal(err)
		}
		return settings.HostRule{Host: host}
	}
	network := settings.Network{
		Allow: []settings.HostRule{rule("*.example.com"), rule("localhost:3000"), rule("*:80")},
		Deny:  []settings.HostRule{rule("bad.example.com")},
	}
	for to, want := range map[target]string{
		{"a.example.com", 443}:   "*.example.com",
		{"localhost", 3000}:      "localhost:3000",
		{"192.0.2.1", 80}:        "*:80",
		{"bad.example.com", 443}: "open with ",
		{"example.org", 443}:     "open with example.org:443",
		{"localhost", 80}:        "open with 127.0.0.1:80",
		{"169.254.0.7", 80}:      "open with 169.254.0.7:80",
	} {
		var got string
		if allowed, refusal := Query(network, to.host, to.port); refusal != nil {
			got = "open with " + refusal.Allow
		} else {
			got = allowed.Host.String()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", to, got, want)
		}
	}
}

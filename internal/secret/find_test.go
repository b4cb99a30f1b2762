package secret

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

const (
	alnum     = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	hexDigits = "0123456789abcdef"
)

type picker struct{ *rand.Rand }

func newPicker() picker { return picker{rand.New(rand.NewPCG(1, 2))} }

func (p picker) pick(n int, alphabet string) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[p.IntN(len(alphabet))]
	}
	return string(text)
}

// A random token can look like a name or hold a placeholder's mark, so each format is held to a share.
func TestFindFormats(t *testing.T) {
	p := newPicker()
	for _, c := range []struct {
		rule, before string
		token        func() string
	}{
		{"github-pat", "git clone https://", func() string { return "ghp_" + p.pick(36, alnum) }},
		{"aws-access-token", "id=", func() string { return "AKIA" + p.pick(16, alnum[:26]+"234567") }},
		{"stripe-access-token", `"a\n`, func() string { return "sk_live_" + p.pick(24, alnum) }},
		{"slack-bot-token", "'", func() string {
			return "xoxb-" + p.pick(12, "123456789") + "-" + p.pick(13, "123456789") + "-" + p.pick(24, alnum)
		}},
		{"anthropic-api-key", "", func() string { return "sk-ant-oat01-" + p.pick(95, alnum+"-_") }},
		{"digitalocean-pat", "use ", func() string { return "dop_v1_" + p.pick(64, hexDigits) }},
		{"sendgrid-api-token", "use ", func() string { return "SG." + p.pick(22, alnum) + "." + p.pick(43, alnum) }},
		{"twilio-api-key", "use ", func() string { return "SK" + p.pick(32, hexDigits) }},
		{"jwt", "use ", func() string { return "eyJ" + p.pick(33, alnum) + ".eyJ" + p.pick(60, alnum) + "." + p.pick(43, alnum) }},
		{"slack-webhook-url", "curl ", func() string {
			return "https://hooks.slack.com/services/T" + p.pick(8, alnum[:26]) + "/B" + p.pick(10, alnum[:26]) + "/" + p.pick(24, alnum)
		}},
		{"datadog-access-token", `datadog_key = "`, func() string { return p.pick(40, hexDigits) }},
		{"assigned-secret", "AWS_SECRET_ACCESS_KEY=", func() string { return p.pick(40, alnum+"+/") }},
		{"assigned-secret", "Authorization: Bearer ", func() string { return p.pick(32, hexDigits) }},
	} {
		found := 0
		for range 500 {
			token := c.token()
			text := c.before + token + `" next`
			if got := Find(text); len(got) == 1 && got[0].Rule == c.rule && text[got[0].Start:got[0].End] == token {
				found++
			}
		}
		if found < 490 {
			t.Errorf("%s: found %d of 500", c.rule, found)
		}
	}
}

func TestFindLeavesLookalikes(t *testing.T) {
	p := newPicker()
	for _, text := range []string{
		"AKIA" + "IOSFODNN7EXAMPLE", "ghp_" + strings.Repeat("x", 36), "ghp_[A-Za-z0-9]{36}", "sk_test_" + p.pick(24, alnum),
		"git checkout sk-fix-the-login-page-for-everyone-today", "git show " + p.pick(40, hexDigits), "API_KEY=your_api_key_goes_here",
		`"integrity": "sha512-` + p.pick(86, alnum) + `=="`, "postgres://postgres:postgres@localhost/app", "https://user:${PASSWORD}@a.test/",
		"token = getAccessTokenForCurrentUser()", "nextPageToken=" + p.pick(32, alnum), "-----BEGIN PRIVATE" + " KEY-----\n...\n-----END",
	} {
		if got := Find(text); len(got) > 0 {
			t.Errorf("Find(%q) = %v", text, got)
		}
	}
}

func TestEveryRuleCompiles(t *testing.T) {
	rules := map[string]bool{}
	for _, keywords := range append(gitleaks().inName[:], gitleaks().inWord[:]...) {
		for _, k := range keywords {
			rules[k.rule.ID] = k.rule.compiled() != nil
		}
	}
	if len(rules) < 190 {
		t.Errorf("only %d rules", len(rules))
	}
}

func TestMask(t *testing.T) {
	p := newPicker()
	key := "\n" + p.pick(64, alnum) + "\n" + p.pick(20, alnum) + "\n"
	for text, value := range map[string]string{
		"PGPASSWORD=% psql": "hunter2", "mysql --password % db": "hunter2", "DB_PASSWORD='%' run": "two words",
		"psql postgres://app:%@db/app": "pw", "curl -u me:% a.test": "hunter2", `{"password": "%"}`: "hunter2",
		"curl -H 'Authorization: Basic %'": "eDp5", "echo %": "ghp_" + p.pick(36, alnum),
		"-----BEGIN RSA PRIVATE" + " KEY-----%-----END": key,
	} {
		if got, want := Mask(strings.Replace(text, "%", value, 1)), strings.Replace(text, "%", Masked, 1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, text := range []string{"go test ./...", `TOKEN="$CI_TOKEN" make`, "docker run -u 1000:1000 x", "docker login --password-stdin a.test", "TOKEN_FILE=a.txt"} {
		if got := Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("A_TOKEN='x' curl -u a:b https://u:p@h/ \"secret\": \"a\" BEGIN PRIVATE" + " KEY----- q7Rw2mQx9vK3nB8zL5tY")
	f.Fuzz(func(t *testing.T, text string) {
		Mask(text)
		Lines(text)
		end := 0
		for _, token := range Find(text) {
			if token.Start < end || token.End <= token.Start || token.End > len(text) {
				t.Fatalf("bad offsets in %v", token)
			}
			end = token.End
		}
	})
}

func BenchmarkFind(b *testing.B) {
	source, err := os.ReadFile("find.go")
	if err != nil {
		b.Fatal(err)
	}
	p := newPicker()
	var encoded strings.Builder
	for encoded.Len() < 10<<20 {
		encoded.WriteString(p.pick(76, alnum+"+/") + "\n")
	}
	for name, text := range map[string]string{"source": strings.Repeat(string(source), 10<<20/len(source)), "base64": encoded.String()} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Find(text)
			}
		})
	}
}

func BenchmarkMaskCommand(b *testing.B) {
	for b.Loop() {
		Mask("cd /home/dev/code/app && CGO_ENABLED=0 go test ./internal/... -run TestSomethingOrOther 2>&1 | tail -20")
	}
}

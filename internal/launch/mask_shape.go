package launch

import (
	"crypto/sha256"
	"encoding/pem"
	"math/rand/v2"
	"os"
	"strings"
)

// publicPrefixes are those that clients check or choose a login by, longest first.
var publicPrefixes = []string{
	"sk-ant-api03-", "sk-ant-oat01-", "sk-ant-", "sk-proj-", "sk-or-v1-", "sk-", "sk_live_", "sk_test_",
	"github_pat_", "ghp_", "gho_", "ghu_", "ghs_", "glpat-", "npm_", "pypi-", "hf_", "xoxb-", "xoxp-", "AIza",
}

// standIn has the length, the public prefix and the alphabet of value. The rest
// follows from seed alone, so it tells nothing and is the same in every run:
// agents remember which keys the user has approved.
func standIn(value, seed string) string {
	out, start := []byte(value), 0
	for _, prefix := range publicPrefixes {
		if start == 0 && strings.HasPrefix(value, prefix) && len(value) >= len(prefix)+minSecret {
			start = len(prefix)
		}
	}
	alphabet, hex := "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789", "0123456789abcdef"
	isHex := strings.Trim(value[start:], hex+"-") == ""
	if isHex {
		alphabet = hex
	}
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed)))) //nolint:gosec // a stand-in is no secret
	for i := start; i < len(out); i++ {
		if !isHex || out[i] != '-' {
			out[i] = alphabet[random.IntN(len(alphabet))]
		}
	}
	return string(out)
}

// trustVariables name a file of authorities to OpenSSL, Go, curl, git, Node, Python and others.
var trustVariables = []string{
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
	"PIP_CERT", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE", "DENO_CERT",
}

func systemBundle() string {
	for _, path := range []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return "/etc/ssl/cert.pem"
}

// certificatesIn leaves out the rest of a PEM file, which may hold a key.
func certificatesIn(content []byte) (certificates []byte) {
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
	return certificates
}

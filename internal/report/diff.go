package report

import (
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"toerail/internal/secret"
)

// Diff shows a change to a file as a unified diff, with secrets masked. A nil
// content stands for no file.
func Diff(path string, before, after []byte) string {
	label := func(content []byte) string {
		if content == nil {
			return "/dev/null"
		}
		return Clean(path)
	}
	return udiff.Unified(label(before), label(after), readable(before), readable(after))
}

// readable masks the text as a whole, since a secret may span lines or need
// its neighbours to be recognised.
func readable(content []byte) string {
	var out strings.Builder
	for line := range strings.Lines(secret.Mask(maskSettings(strings.TrimPrefix(string(content), "\ufeff")))) {
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i, cell := range cells {
			cells[i] = Clean(cell)
		}
		out.WriteString(strings.Join(cells, "\t") + "\n")
	}
	return out.String()
}

// maskSettings hides the JSON strings that follow a key or a flag which names a secret.
func maskSettings(text string) string {
	pair := regexp.MustCompile(`(?:"-+([\w-]+)"\s*,|"([\w.-]+)"\s*:)\s*"((?:[^"\\\n]|\\.)*)"`)
	return pair.ReplaceAllStringFunc(text, func(match string) string {
		parts := pair.FindStringSubmatch(match)
		if name, value := parts[1]+parts[2], parts[3]; secret.Variable(name, value) {
			return strings.TrimSuffix(match, value+`"`) + secret.Masked + `"`
		}
		return match
	})
}

// Package packaging holds what releases ship beside the binary.
package packaging

import (
	_ "embed"
	"strings"
	"unicode"
)

//go:embed apparmor.profile
var profile string

const packagedBinary = "/usr/bin/toerail"

// AppArmorProfile returns the package's profile on one line, for a toerail at
// this path. It is not ok if a shell or AppArmor could take the path for more than text.
func AppArmorProfile(binary string) (name, text string, ok bool) {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-+@ ", r)
	}
	if !strings.HasPrefix(binary, "/") || strings.ContainsFunc(binary, special) {
		return "", "", false
	}
	name = "toerail"
	if binary != packagedBinary {
		name = "toerail-local" // so that it does not replace the package's
	}
	var words []string
	for line := range strings.Lines(profile) {
		if !strings.HasPrefix(line, "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return name, strings.Replace(strings.Join(words, " "), `toerail "`+packagedBinary, name+` "`+binary, 1), true
}

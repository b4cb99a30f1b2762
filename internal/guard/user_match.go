package guard

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"toerail/internal/settings"
	"toerail/internal/shell"
)

// anyOperands, among a custom rule's arguments, stands for any number of operands.
const anyOperands = "**"

// customMatches reports whether a program starts as a custom rule describes:
// with its options anywhere, and its other arguments as the first operands.
func customMatches(rule settings.CustomRule, c *shell.Call) bool {
	if c.Names() != nil {
		rule.Program = strings.ToLower(rule.Program) // as the name is
	}
	if len(c.Args) == 0 || !customWord(rule.Program, c.Name()) {
		return false
	}
	var operands []string
	for _, argument := range rule.Arguments {
		if !isOptionWord(argument) {
			operands = append(operands, argument)
		} else if !customOption(argument, c.Args[1:]) {
			return false
		}
	}
	return customOperands(operands, c.Name(), c.Args[1:])
}

func isOptionWord(word string) bool { return len(word) > 1 && word[0] == '-' }

// customWord matches choices of globs, in which a slash is nothing special.
func customWord(choices, word string) bool {
	for glob := range strings.SplitSeq(choices, "|") {
		if ok, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00")); ok { // checked on loading
			return true
		}
	}
	return false
}

// customOption finds an option, also in a bundle, or with its value in either spelling.
func customOption(choices string, words []string) bool {
	for i, word := range words {
		if word == "--" {
			break
		}
		if !isOptionWord(word) {
			continue
		}
		name, _, joined := strings.Cut(word, "=")
		if customWord(choices, word) || joined && customWord(choices, name) ||
			!joined && i+1 < len(words) && customWord(choices, word+"="+words[i+1]) {
			return true
		}
		if strings.ContainsFunc(word[1:], func(r rune) bool { return !unicode.IsLetter(r) }) {
			continue
		}
		if strings.ContainsFunc(word[1:], func(letter rune) bool { return customWord(choices, "-"+string(letter)) }) {
			return true
		}
	}
	return false
}

// customOperands reports whether the operands can start as wanted. A word after
// an option of an unknown program may be its value or an operand, so both
// readings are followed: reached[n] says that one of them has matched n.
func customOperands(want []string, program string, words []string) bool {
	reached := make([]bool, len(want)+1)
	reached[0] = true
	spread := func() {
		for n, glob := range want {
			reached[n+1] = reached[n+1] || reached[n] && glob == anyOperands
		}
	}
	spread()
	option, ended, first := "", false, true
	for _, word := range words {
		if reached[len(want)] {
			break
		}
		value, operand := option != "", true
		if program == "git" && first && value {
			value = gitGlobalTakesValue(option)
			operand = !value
		}
		option = ""
		switch {
		case !operand:
		case !ended && word == "--":
			ended = true
		case !ended && isOptionWord(word):
			if !strings.Contains(word, "=") {
				option = word
			}
		case first && strings.HasPrefix(word, "+"): // a toolchain, as in cargo +nightly
		default:
			first = false
			for n, glob := range slices.Backward(want) {
				reached[n+1] = reached[n+1] || reached[n] && customWord(glob, word)
				reached[n] = reached[n] && (value || glob == anyOperands)
			}
			spread()
		}
	}
	return reached[len(want)]
}

func gitGlobalTakesValue(option string) bool {
	switch option {
	case "-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source":
		return true
	}
	return false
}

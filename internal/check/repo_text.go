package check

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"toerail/internal/report"
)

const (
	repoMaxHiddenLines = 20
	repoTagBase        = 0xE0000 // tag characters mirror ASCII from here
)

func (f *repoFile) hiddenText() {
	number, found := 0, 0
	for line := range bytes.Lines(f.data) {
		number++
		if repoPlain(line) || !bytes.ContainsFunc(line, repoInvisible) {
			continue
		}
		hidden := repoHidden(string(line))
		if hidden == nil {
			continue
		}
		finding := Finding{
			ID: "repo.hidden-text", Line: number, Fix: "delete the characters, and ask how they got there",
			Message: fmt.Sprintf("invisible characters that a model reads: %d, starting with %U", len(hidden), hidden[0]),
		}
		if spelled := strings.Map(repoUntag, string(hidden)); spelled != "" {
			finding.Severity = report.High
			finding.Message += "; they spell: " + repoShow(spelled)
		}
		if found++; found == repoMaxHiddenLines {
			finding.Message += "; later lines are not listed"
			f.add(finding)
			return
		}
		f.add(finding)
	}
}

// repoPlain is the quick way past ASCII, which most lines are.
func repoPlain(line []byte) bool {
	for _, c := range line {
		if c > unicode.MaxASCII || c == '\x1b' || c == '\b' {
			return false
		}
	}
	return true
}

func repoUntag(r rune) rune {
	if r >= repoTagBase+' ' && r <= repoTagBase+'~' {
		return r - repoTagBase
	}
	return -1
}

func repoInvisible(r rune) bool {
	if r < unicode.MaxASCII {
		return r == '\x1b' || r == '\b'
	}
	return r >= 0x200B && r <= 0x200F || r >= 0x2060 && r <= 0x206F || r >= repoTagBase && r <= repoTagBase+0xFFF ||
		r >= 0xFFF9 && r <= 0xFFFB || r == 0xFEFF || r == 0x180E || r == 0xAD ||
		unicode.In(r, unicode.Bidi_Control, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// repoHidden returns a line's invisible characters, but for those that its writing or emoji need.
func repoHidden(line string) (hidden []rune) {
	for _, region := range [...]string{"gbeng", "gbsct", "gbwls"} { // the flags that are spelled in tags
		flag := strings.Map(func(r rune) rune { return r + repoTagBase }, region+"\x7f")
		line = strings.ReplaceAll(line, "\U0001F3F4"+flag, "\U0001F3F4")
	}
	rightToLeft := strings.ContainsFunc(line, func(r rune) bool {
		return unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
	})
	runes := slices.Concat([]rune("  "), []rune(line), []rune(" "))
	for i, r := range runes {
		if repoInvisible(r) && !repoNeeded(runes[i-2:i+2], rightToLeft) {
			hidden = append(hidden, r)
		}
	}
	return hidden
}

// repoNeeded judges the third of four characters.
func repoNeeded(around []rune, rightToLeft bool) bool {
	before, r, after := around[1], around[2], around[3]
	if r == '\u200d' && before == '\ufe0f' {
		before = around[0]
	}
	switch {
	case unicode.Is(unicode.Bidi_Control, r):
		return rightToLeft && r != '\u202d' && r != '\u202e' && (!repoInvisible(before) || !repoInvisible(around[0]))
	case repoInvisible(before):
		return false
	case r == '\ufe0f' || r == '\ufe0e': // often left behind when an emoji is deleted, and alone it says nothing
		return true
	case unicode.Is(unicode.Variation_Selector, r):
		return unicode.In(before, unicode.Han, unicode.Mongolian, unicode.Sm) && before > unicode.MaxASCII
	case r == '\u200c' || r == '\u200d':
		return before > unicode.MaxLatin1 && !unicode.Is(unicode.Latin, before) || rightToLeft && after > unicode.MaxLatin1
	case r == '\u200b' || r == '\u2060' || r == '\u180e':
		return unicode.In(before, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan, unicode.Mongolian)
	}
	return r == '\u00ad' && unicode.IsLetter(before) && unicode.IsLetter(after)
}

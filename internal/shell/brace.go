package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxBraces        = 500 // in one word
	bracesTooMany    = "its braces expand to more than can be followed"
	nameContinuation = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
)

// braces returns the words that a word's braces make of it, or false if they are too many to list.
func (x *expander) braces(word *syntax.Word) ([][]syntax.WordPart, bool) {
	opened, commas := 0, false
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			opened, commas = opened+strings.Count(lit.Value, "{"), commas || strings.Contains(lit.Value, ",")
		}
	}
	if opened > maxBraces {
		x.in.giveUp(x.state, bracesTooMany)
		return nil, false
	}
	split := *word
	if !syntax.SplitBraces(&split) {
		return [][]syntax.WordPart{word.Parts}, true
	}
	var words [][]syntax.WordPart
	for one, err := range expand.BracesSeq(nil, &split) {
		if err != nil {
			// Counting to a million is harmless; other braces of that size are padding.
			if opened > 1 || commas {
				x.in.giveUp(x.state, bracesTooMany)
			}
			return nil, false
		}
		if !x.in.spend(x.state, 1+len(one.Parts)*(opened+8)>>6+int(word.End().Offset()-word.Pos().Offset())>>8) {
			return nil, false
		}
		words = append(words, rejoined(one.Parts))
	}
	return words, true
}

// rejoined reads a word again after its braces are gone, as a shell does: $a{1,2} is $a1 $a2.
func rejoined(parts []syntax.WordPart) []syntax.WordPart {
	var out []syntax.WordPart
	for len(parts) > 0 {
		var run strings.Builder
		n := slices.IndexFunc(parts, func(part syntax.WordPart) bool {
			lit, ok := part.(*syntax.Lit)
			if ok {
				run.WriteString(lit.Value)
			}
			return !ok
		})
		text := run.String()
		if len(out) > 0 {
			if p, ok := out[len(out)-1].(*syntax.ParamExp); ok && p.Short && p.Param != nil && syntax.ValidName(p.Param.Value) {
				rest := strings.TrimLeft(text, nameContinuation)
				longer := *p
				longer.Param = &syntax.Lit{Value: p.Param.Value + text[:len(text)-len(rest)]}
				out[len(out)-1], text = &longer, rest
			}
		}
		if text != "" {
			out = append(out, &syntax.Lit{Value: text})
		}
		if n < 0 {
			break
		}
		out, parts = append(out, parts[n]), parts[n+1:]
	}
	return out
}

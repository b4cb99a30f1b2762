package effect

import "strings"

// language is a scripting language whose programs are followed.
type language uint8

const (
	python language = iota
	javaScript
	ruby
	perl
	php
)

type tokenKind uint8

const (
	tokenMark    tokenKind = iota // punctuation, and "\n"
	tokenName                     // also a number
	tokenString                   // text is the body, with its escapes
	tokenCommand                  // a string that a shell runs
)

type inlineToken struct {
	text   string
	kind   tokenKind
	filled bool // values are put into the string
}

// inlineTokens splits a program. Comments and patterns go; every way to name a
// member becomes ".", and every way to join strings "+".
func inlineTokens(text string, lang language) []inlineToken {
	var tokens []inlineToken
	operand := false // the last token ends a value, so a slash divides
	for text = strings.TrimPrefix(text, "\ufeff"); text != ""; {
		var t inlineToken
		switch c := text[0]; {
		case c == '#' && (lang != javaScript || strings.HasPrefix(text, "#!")), strings.HasPrefix(text, "//") && (lang == javaScript || lang == php):
			_, text, _ = strings.Cut(text, "\n")
			t.text = "\n"
		case strings.HasPrefix(text, "/*") && (lang == javaScript || lang == php):
			_, text, _ = strings.Cut(text[2:], "*/")
			continue
		case c != '\n' && c <= ' ':
			text = text[1:]
			continue
		case strings.HasPrefix(text, "\\\n"):
			text = text[2:]
			continue
		case c == '\'' || c == '"' || c == '`':
			t, text = lang.quoted(text, "")
		case c == '/' && !operand && lang != python && lang != php:
			t.kind = tokenString
			_, text = cutDelimited(text)
		case lang == ruby && c == '%' && len(text) > 2 && strings.IndexByte("wqQx", text[1]) >= 0 && wordLength(text[2:], " ") == 0:
			tokens, text = quoteOperator(tokens, text[1:2], text[2:])
			operand = true
			continue
		case wordLength(text, "$@") > 0 || lang == perl && strings.HasPrefix(text, "%ENV"):
			n := 1 + wordLength(text[1:], "")
			t, text = inlineToken{kind: tokenName, text: text[:n]}, text[n:]
			if lang == python && n <= 2 && serviceGlob("f|r|b|u|rb|br|fr|rf", t.text) && strings.IndexAny(text[:min(1, len(text))], `'"`) == 0 {
				t, text = lang.quoted(text, t.text)
			} else if lang == perl && serviceGlob("q|qq|qw|qx|qr|m|s|y|tr", t.text) && text != "" && wordLength(text, " =,;)}\n") == 0 {
				tokens, text = quoteOperator(tokens, t.text, text)
				operand = true
				continue
			}
		default:
			t.text, text = lang.mark(text)
		}
		tokens = append(tokens, t)
		operand = t.kind != tokenMark && !serviceGlob("if|unless|split|return|and|or|grep", t.text) || t.text == ")" || t.text == "]" || t.text == "}"
	}
	return tokens
}

func (lang language) quoted(text, prefix string) (inlineToken, string) {
	quote := text[:1]
	if triple := strings.Repeat(quote, 3); lang == python && strings.HasPrefix(text, triple) {
		quote = triple
	}
	t := inlineToken{kind: tokenString}
	t.text, text = cutQuoted(text[len(quote):], quote, true)
	switch lang {
	case python:
		t.filled = strings.Contains(prefix, "f")
	case javaScript:
		t.filled = quote == "`"
	default:
		if t.filled = quote != "'"; quote == "`" {
			t.kind = tokenCommand
		}
	}
	return t, text
}

func (lang language) mark(text string) (mark, rest string) {
	switch two := text[:min(2, len(text))]; two {
	case "::", "?.", "&.":
		return ".", text[2:]
	case "->":
		if lang == perl || lang == php {
			return ".", text[2:]
		}
	case "==", "!=", "<=", ">=", "=>", "=~", "||", "&&", "??", "+=":
		return two, text[2:]
	}
	if text[0] == '.' && (lang == perl || lang == php) {
		return "+", text[1:]
	}
	return text[:1], text[1:]
}

// cutDelimited splits text, which starts with a delimiter, after its partner.
func cutDelimited(text string) (body, rest string) {
	closer := text[:1]
	if i := strings.Index("([{<", closer); i >= 0 {
		closer = ")]}>"[i : i+1]
	}
	return cutQuoted(text[1:], closer, true)
}

// quoteOperator reads the rest of Perl's qq{...} or s/../../, or of Ruby's %w[...].
func quoteOperator(tokens []inlineToken, operator, text string) ([]inlineToken, string) {
	body, rest := cutDelimited(text)
	t := inlineToken{kind: tokenString, text: body, filled: operator != "q"}
	switch operator {
	case "x", "qx":
		t.kind = tokenCommand
	case "w", "qw":
		tokens = append(tokens, inlineToken{text: "["})
		for word := range strings.FieldsSeq(body) {
			tokens = append(tokens, inlineToken{kind: tokenString, text: word}, inlineToken{text: ","})
		}
		t = inlineToken{text: "]"}
	case "s", "y", "tr":
		if t.text = ""; !strings.ContainsAny(text[:1], "([{<") {
			_, rest = cutQuoted(rest, text[:1], true)
		} else if rest != "" {
			_, rest = cutDelimited(rest)
		}
	}
	return append(tokens, t), rest
}

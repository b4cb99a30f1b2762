package secret

import "strings"

// Masked stands where Mask has taken a secret out.
const Masked = "[masked]"

// Mask returns text with each secret in it replaced. It errs on the side of
// hiding: besides what Find returns, any literal value given to a secret's name goes too.
func Mask(text string) string { return masked(text, maskable(text)) }

func maskable(text string) []Token {
	tokens := append(Find(text), findURLPasswords(text, func(_, _, _ string) bool { return true })...)
	return append(tokens, findNamedValues(text)...)
}

func masked(text string, tokens []Token) string {
	if len(tokens) == 0 {
		return text
	}
	var out strings.Builder
	at := 0
	for _, t := range disjoint(tokens) {
		out.WriteString(text[at:t.Start])
		out.WriteString(Masked)
		at = t.End
	}
	return out.String() + text[at:]
}

// findNamedValues finds the values in PASSWORD=x, --password x, "password": "x",
// Authorization: Basic x and --user name:x.
func findNamedValues(text string) (tokens []Token) {
	start := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		if isAlnum(c) || c == '_' || c == '-' {
			continue
		}
		name, rest := text[start:i], text[i:]
		start = i + 1
		if len(name) < 2 {
			continue
		}
		login := c == ' ' && (name == "-u" || name == "--user")
		switch {
		case login, c == ' ' && (name == "Bearer" || name == "Basic") && strings.HasSuffix(text[:i-len(name)], ": "):
			rest = rest[1:]
		case c == '=' || c == ' ' && strings.HasPrefix(name, "--") && !strings.HasSuffix(name, "-stdin") && !strings.HasPrefix(name, "--with-"):
			if rest = rest[1:]; signOf(name) != strong {
				continue
			}
		case (strings.HasPrefix(rest, `": "`) || strings.HasPrefix(rest, `":"`)) && signOf(name) == strong:
			rest = strings.TrimLeft(rest[2:], " ")
		default:
			continue
		}
		ends := " \t\r\n;&|\"'`)"
		if rest != "" && (rest[0] == '"' || rest[0] == '\'') {
			ends, rest = rest[:1]+"\n", rest[1:]
		}
		value := rest[:min(len(rest), maxField)]
		if end := strings.IndexAny(value, ends); end >= 0 {
			value = value[:end]
		}
		end := len(text) - len(rest) + len(value)
		if login {
			if _, value, _ = strings.Cut(value, ":"); strings.Trim(value, "0123456789") == "" { // uid:gid
				continue
			}
		}
		if !isReference(value) && value[0] != '-' && value[0] != '.' && strong.fits(value) && !isPath(value) {
			tokens = append(tokens, Token{Start: end - len(value), End: end})
			i, start = end-1, end
		}
	}
	return tokens
}

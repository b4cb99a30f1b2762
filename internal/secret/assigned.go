package secret

import (
	"encoding/base64"
	"slices"
	"strings"
)

const (
	minPassword   = 8
	minAssignment = len("PASS=") + minPassword
)

// valueAt returns the word or the quoted text that follows at. It is empty if that is too long to be one.
func valueAt(text string, at int) (start, end int, quoted bool) {
	text = text[:min(len(text), at+maxField)]
	start = wordEnd(text, at, isBlank)
	if quoted = start < len(text) && isQuote(text[start]); quoted {
		quote := text[start]
		start++
		end = wordEnd(text, start, func(c byte) bool { return c >= ' ' && c != quote && c != '"' })
	} else {
		end = wordEnd(text, start, func(c byte) bool { return c > ' ' && !isQuote(c) })
	}
	if end == at+maxField {
		return start, start, quoted
	}
	return start, end, quoted
}

// scanAssignments finds the secrets that only their names give away: NAME=value, name: value and --name value.
func scanAssignments(text string) (leaks []Leak) {
	judge := func(nameEnd, at int) {
		nameStart := wordStart(text, nameEnd, isNameByte)
		if !mayNameSecret(text[nameStart:nameEnd]) {
			return
		}
		if l, ok := assigned(text, nameStart, nameEnd, at); ok {
			leaks = append(leaks, l)
		}
	}
	for _, mark := range [...]byte{'=', ':'} {
		for at := range after(text, mark) {
			// In JSON only a string can be a secret.
			if at < 2 || at+minPassword > len(text) || mark == ':' && text[at-2] == '"' && text[at] != '"' && text[at] != ' ' {
				continue
			}
			nameEnd := wordStart(text, at-1, func(c byte) bool { return c == ' ' || c == ']' || isQuote(c) })
			if text[at] == '>' || text[at] == '=' && mark == ':' {
				at++
			}
			judge(nameEnd, at)
		}
	}
	for at := range after(text, '-') {
		if at < 2 || text[at-2] != ' ' || at == len(text) {
			continue
		}
		if start, end, program := loginOption(text, at); program != "" {
			if value := text[start:end]; isPassword(value) && (isMixed(value) || isRandom(value)) {
				leaks = append(leaks, leakAt(text, start, end, "password", program))
			}
		} else if end := wordEnd(text, at, isNameByte); text[at] == '-' && end < len(text) && text[end] == ' ' {
			judge(end, end)
		}
	}
	return leaks
}

// mayNameSecret is a quick test that nearly all other names fail.
func mayNameSecret(name string) bool {
	var last uint32
	for i := range len(name) {
		switch last = last<<8&0xffffff | uint32(name[i]|0x20); last {
		case 'k'<<16 | 'e'<<8 | 'y', 'o'<<16 | 'k'<<8 | 'e', 'p'<<16 | 'a'<<8 | 's', 'c'<<16 | 'r'<<8 | 'e',
			'a'<<16 | 'u'<<8 | 't', 'p'<<16 | 'w'<<8 | 'd':
			return true
		}
	}
	return false
}

// assigned judges the value at text[at:] that is given to the name at text[nameStart:nameEnd].
func assigned(text string, nameStart, nameEnd, at int) (Leak, bool) {
	start, end, quoted := valueAt(text, at)
	name, gap := text[nameStart:nameEnd], text[nameEnd:start]
	if strings.HasPrefix(text[start:], "Basic ") {
		return basicLogin(text, start+len("Basic "))
	}
	isVariable := name == strings.ToUpper(name)
	isDotenv := isVariable && strings.Trim(gap, `"'`) == "="
	if !quoted {
		stops := "&;,)}"
		if lead := text[:nameStart]; isDotenv && !strings.HasSuffix(lead, "?") && !strings.HasSuffix(lead, "&") && !strings.HasSuffix(lead, ";") {
			stops = ""
		}
		if i := strings.IndexAny(text[start:end], stops); i >= 0 {
			end = start + i
		}
		end = start + len(strings.TrimRight(text[start:end], ";,.\\"))
	}
	value := text[start:end]
	if len(value) < minPassword || !quoted && strings.HasPrefix(gap, `"`) {
		return Leak{}, false
	}
	sign := signOf(name)
	if strings.EqualFold(name, "pwd") && !isVariable {
		sign = strong
	}
	if sign == none || isCursor(name) || !isPassword(value) {
		return Leak{}, false
	}
	l := leakAt(text, start, end, "assigned-secret", name)
	random, forPerson := isRandom(value), containsAny(strings.ToLower(name), "pass", "pwd")
	if forPerson {
		l.Rule = "password"
	}
	switch {
	case sign == weak:
		l.Doubtful = !isDotenv || !random || isDigest(value) && len(value) != 32 && len(value) != 64
		if !random && (!isDotenv || !isMixed(value) || len(value) < minRandom) {
			return l, false
		}
	case random:
	case isDotenv:
		if !isMixed(value) && (!forPerson || len(value) < 12 || strings.Contains(value, "_")) {
			return l, false
		}
	case isMixed(value) && (quoted || forPerson):
		l.Doubtful = !forPerson
	default:
		return l, false
	}
	l.Doubtful = l.Doubtful || isPublished(name)
	return l, true
}

// isPublished reports the names of keys that are shipped to browsers, or made for tests.
func isPublished(name string) bool {
	return containsAny(strings.ToLower(name), "anon", "publishable", "site_key", "sitekey", "mock", "fake", "dummy", "example")
}

// isPassword reports whether a value is a literal that somebody could rely on.
func isPassword(value string) bool {
	return len(value) >= minPassword && !isReference(value) && !strings.ContainsAny(value[:1], "-.=:,\\^|") && !isPath(value) && !isPublic(value) &&
		!containsAny(value, "://", "...", "…", "***", "${", "$(", "{{", "%s", " ", Masked) && !isCode(value) && !isPlaceholder(value) && !isMadeUp(value)
}

// isCode reports an expression, a type or a pattern.
func isCode(value string) bool {
	if open := strings.IndexAny(value, "([<{"); open >= 0 && !isRandom(value[:open]) && (!isMixed(value[:open]) || strings.Contains(value[:open], ".")) {
		return true
	}
	if wordEnd(value, 0, isWordByte) < len(value) || !strings.ContainsAny(value, "./") {
		return false
	}
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '.' || r == '/' }) {
		if isRandom(part) {
			return false
		}
	}
	return strings.Contains(value, ".") && !isDigit(value[len(value)-1]) || !isMixed(value)
}

// isMadeUp reports the values that people write in tests, examples and local setups.
func isMadeUp(value string) bool {
	var buf [16]byte
	for word, rest := nextWord(value); word != ""; word, rest = nextWord(rest) {
		switch string(lower(buf[:], word)) {
		case "test", "testing", "mock", "demo", "your", "here", "local", "invalid", "valid", "wrong", "change", "default", "some", "token", "value", "string",
			"postgres", "development", "masked", "expired", "testpass", "testpassword", "mypassword", "mysecret", "supersecret", "mysecretpassword", "minioadmin":
			return true
		case "secret", "password", "pass", "key", "dev", "my", "admin", "foo", "bar", "new", "old":
			if !isRandom(value) && (value == strings.ToLower(value) || !isMixed(value) || len(value) <= len(word)+4) {
				return true
			}
		}
	}
	return false
}

// isMixed reports whether a value has letters, and digits or signs that no name has.
func isMixed(value string) bool {
	return strings.ContainsAny(value, "0123456789!#%^&*@") && strings.ToLower(value) != strings.ToUpper(value)
}

// basicLogin judges the header's value that starts at start.
func basicLogin(text string, start int) (Leak, bool) {
	end := wordEnd(text[:min(len(text), start+maxField)], start, isBase64)
	plain, err := base64.StdEncoding.DecodeString(text[start:end])
	_, password, _ := strings.Cut(string(plain), ":")
	return leakAt(text, start, end, "password", "Basic"), err == nil && isPassword(password)
}

// loginOption finds the password in a common client's option, whose dash precedes at. Without one, program is "".
func loginOption(text string, at int) (start, end int, program string) {
	var programs []string
	from := at + 1
	switch option := text[at:]; {
	case strings.HasPrefix(option, "u "):
		programs = []string{"curl"}
	case strings.HasPrefix(option, "-user "):
		programs, from = []string{"curl"}, at+len("-user")
	case strings.HasPrefix(option, "p "):
		programs = []string{"sshpass", "login", "mongo"}
	case strings.HasPrefix(option, "p"):
		programs = []string{"mysql", "mariadb", "sshpass"}
	case strings.HasPrefix(option, "a "):
		programs = []string{"redis-cli"}
	default:
		return 0, 0, ""
	}
	command := strings.ReplaceAll(text[max(0, at-2*maxName):at], "\\\n", "")
	command = command[strings.LastIndexAny(command, "\n;|&")+1:]
	i := slices.IndexFunc(programs, func(name string) bool { return strings.Contains(command, name) })
	if i < 0 || strings.Contains(command, "mkdir") {
		return 0, 0, ""
	}
	start, end, _ = valueAt(text, from)
	if programs[i] == "curl" {
		user, _, _ := strings.Cut(text[start:end], ":")
		start = min(end, start+len(user)+1)
	}
	return start, end, programs[i]
}

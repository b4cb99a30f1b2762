package settings

import (
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxFileSize = 4 << 20
	maxDepth    = 100
)

// flaw is the first departure of some kind from JSON. Line 0 means none.
type flaw struct {
	line int
	what string
}

func (f *flaw) note(line int, what string) {
	if f.line == 0 {
		*f = flaw{line, what}
	}
}

// parser reads JSON with comments. Unlike a library's, it carries on after a
// mistake, because the restrictions in a broken file must still be found.
type parser struct {
	rest    string
	line    int
	relaxed flaw // a comment or a trailing comma
	broken  flaw // anything else
	garbled flaw // text that did not decode
	tooDeep bool
}

// parse returns an Object whatever the text holds; for a blank text, nil.
func parse(text string) (*Node, *parser) {
	p := &parser{rest: text, line: 1}
	if !p.more() {
		return nil, p
	}
	root := &Node{Kind: Object, Line: p.line}
	if !p.take('{') {
		p.fail("the file must start with {")
	}
	p.members(root, 1)
	for p.more() {
		p.fail("text follows the closing }")
		p.members(root, 1)
	}
	return root, p
}

func (p *parser) fail(what string) { p.broken.note(p.line, what) }

func (p *parser) skip(n int) {
	p.line += strings.Count(p.rest[:n], "\n")
	p.rest = p.rest[n:]
}

// more skips space and comments, and reports whether anything is left.
func (p *parser) more() bool {
	for p.rest != "" {
		switch c := p.rest[0]; {
		case c == '\n':
			p.line++
			p.rest = p.rest[1:]
		case c == ' ' || c == '\t' || c == '\r':
			p.rest = p.rest[1:]
		case strings.HasPrefix(p.rest, "//"):
			p.relaxed.note(p.line, "a comment")
			p.skip(indexOrEnd(p.rest, "\r\n"))
		case c == '#':
			p.fail("a comment starts with //, not #")
			p.skip(indexOrEnd(p.rest, "\r\n"))
		case strings.HasPrefix(p.rest, "/*"):
			p.relaxed.note(p.line, "a comment")
			_, after, closed := strings.Cut(p.rest[2:], "*/")
			if !closed {
				p.fail("a comment is never closed")
			}
			p.skip(len(p.rest) - len(after))
		default:
			return true
		}
	}
	return false
}

func indexOrEnd(s, chars string) int {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return i
	}
	return len(s)
}

func (p *parser) at(c byte) bool { return p.more() && p.rest[0] == c }

func (p *parser) take(c byte) bool {
	found := p.at(c)
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

// next moves past the comma to a container's next item, or past its end.
func (p *parser) next(end byte, first bool) bool {
	line, commas := p.line, 0
	for p.take(',') {
		commas++
	}
	if commas > 1 || commas == 1 && first {
		p.fail("a comma too many")
	}
	switch {
	case p.take(end):
		if commas > 0 {
			p.relaxed.note(line, "a trailing comma")
		}
		return false
	case !p.more() || p.at('}'):
		p.fail("a closing " + string(end) + " is missing")
		return false
	case commas == 0 && !first:
		p.broken.note(line, "a comma is missing")
	}
	return true
}

func (p *parser) members(object *Node, depth int) {
	for first := true; p.next('}', first); first = false {
		key := p.scalar()
		if key.Kind != String {
			p.fail("a key must be in double quotes")
		}
		if !p.take(':') {
			p.broken.note(key.Line, "a colon is missing")
			if !p.at('[') && !p.at('{') {
				continue
			}
		}
		value := p.value(depth)
		value.Key, value.Line = key.Text, key.Line
		object.Items = append(object.Items, value)
	}
}

func (p *parser) elements(array *Node, depth int) {
	for first := true; p.next(']', first); first = false {
		rest, line := p.rest, p.line
		item := p.value(depth)
		if after := strings.TrimLeft(p.rest, " \t"); item.Kind == String && strings.HasPrefix(after, ":") {
			// That was the next key of the object around this list.
			p.rest, p.line = rest, line
			p.fail("a closing ] is missing")
			return
		}
		array.Items = append(array.Items, item)
	}
}

func (p *parser) value(depth int) *Node {
	more := p.more()
	node := &Node{Line: p.line}
	switch {
	case depth > maxDepth:
		p.tooDeep, p.rest = true, ""
	case !more || p.at(',') || p.at('}'):
		p.fail("a value is missing")
	case p.take('{'):
		node.Kind = Object
		p.members(node, depth+1)
	case p.take('['):
		node.Kind = Array
		p.elements(node, depth+1)
	default:
		*node = p.scalar()
	}
	return node
}

// scalar consumes at least one byte, so that parsing always ends.
func (p *parser) scalar() Node {
	if c := p.rest[0]; c == '"' || c == '\'' {
		return p.quoted(c)
	}
	node := Node{Line: p.line, Text: p.rest[:max(1, indexOrEnd(p.rest, " \t\r\n,:[]{}\"/"))]}
	p.rest = p.rest[len(node.Text):]
	switch {
	case node.Text == "null":
		node.Kind = Null
	case node.Text == "true" || node.Text == "false":
		node.Kind = Bool
	case jsontext.Value(node.Text).IsValid():
		node.Kind = Number
	default:
		p.fail("text must be in straight double quotes")
	}
	return node
}

func (p *parser) quoted(quote byte) Node {
	end, plain, ascii := 1, true, true
	for ; end < len(p.rest) && p.rest[end] != quote && p.rest[end] != '\n'; end++ {
		c := p.rest[end]
		plain, ascii = plain && c >= ' ' && c != '\\', ascii && c < utf8.RuneSelf
		if c == '\\' && end+1 < len(p.rest) && p.rest[end+1] != '\n' {
			end++
		}
	}
	node := Node{Kind: String, Line: p.line, Text: p.rest[1:end]}
	if !ascii && strings.Contains(node.Text, string(utf8.RuneError)) {
		p.garbled.note(p.line, "a text has a character that is not UTF-8")
	}
	if end == len(p.rest) || p.rest[end] != quote {
		p.fail("a closing quote is missing")
		node.Text, p.rest = strings.TrimRight(node.Text, ", \r"), p.rest[end:]
		return node
	}
	switch literal := p.rest[:end+1]; {
	case quote != '"':
		p.fail("text must be in straight double quotes")
	case plain:
	case jsontext.Value(literal).IsValid(jsontext.AllowInvalidUTF8(true)):
		// The only error left is half a surrogate pair, which becomes U+FFFD.
		text, _ := jsontext.AppendUnquote(nil, literal)
		node.Text = string(text)
	default:
		p.fail(`text holds a control character or a lone \ (write \\)`)
	}
	p.rest = p.rest[end+1:]
	return node
}

package shell

import (
	"errors"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxFrames allows a few hundred levels of any syntax.
const maxFrames = 4000

var errTooDeep = errors.New("nested too deeply")

// shallowReader stops the parser before its recursion overflows the stack, which
// cannot be recovered from. The parser reads a kilobyte at a time, so the depth
// of the stack at each read is an exact measure, whatever the syntax.
type shallowReader struct{ text *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if r.text.Size() > 512 && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return r.text.Read(p)
}

// parse returns the statements that a shell would run before it met an error,
// and the text from there on.
func parse(text string) (stmts []*syntax.Stmt, rest string, tooDeep bool) {
	stmts, err := parseAs(syntax.LangBash, text)
	if err == nil || errors.Is(err, errTooDeep) {
		return stmts, "", err != nil
	}
	if zsh, err := parseAs(syntax.LangZsh, text); err == nil {
		return zsh, "", false
	}
	// A heredoc that the end of the text closes is fine by bash.
	if _, name, ok := strings.Cut(err.Error(), "unclosed here-document "); ok {
		if closed, err := parseAs(syntax.LangBash, text+"\n"+strings.Trim(name, "`'\"")+"\n"); err == nil {
			return closed, "", false
		}
	}
	if len(stmts) > 0 {
		text = text[min(int(stmts[len(stmts)-1].End().Offset()), len(text)):]
	}
	return stmts, text, false
}

func parseAs(language syntax.LangVariant, text string) (stmts []*syntax.Stmt, failure error) {
	for stmt, err := range syntax.NewParser(syntax.Variant(language)).StmtsSeq(shallowReader{strings.NewReader(text)}) {
		if err != nil {
			failure = err
		} else if failure == nil {
			stmts = append(stmts, stmt)
		}
	}
	return stmts, failure
}

// Parse reads text as bash, and refuses nesting that would overflow the stack.
// With an error it returns the statements before it.
func Parse(text string) ([]*syntax.Stmt, error) {
	return parseAs(syntax.LangBash, text)
}

package check

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"

	"toerail/internal/jsonedit"
)

// repoNode is a value of JSON, TOML or YAML with its line. A key that is
// written twice is kept twice, since readers differ over which one counts.
type repoNode struct {
	key  string
	line int
	text string // of a scalar
	list bool
	kids []*repoNode
}

// at returns the values at a path of keys between slashes, where * is any key or index.
func (n *repoNode) at(paths ...string) (found []*repoNode) {
	for _, path := range paths {
		key, rest, more := strings.Cut(path, "/")
		for _, kid := range n.kids {
			switch {
			case key != "*" && key != kid.key:
			case more:
				found = append(found, kid.at(rest)...)
			default:
				found = append(found, kid)
			}
		}
	}
	return found
}

// get returns the last value at a path, or an empty one.
func (n *repoNode) get(paths ...string) *repoNode {
	if found := n.at(paths...); found != nil {
		return found[len(found)-1]
	}
	return &repoNode{line: n.line}
}

// leaves returns the scalars that are not empty, at any depth.
func (n *repoNode) leaves() (found []*repoNode) {
	if n.text != "" {
		return []*repoNode{n}
	}
	for _, kid := range n.kids {
		found = append(found, kid.leaves()...)
	}
	return found
}

func (n *repoNode) words() (words []string) {
	for _, leaf := range n.leaves() {
		words = append(words, leaf.text)
	}
	return words
}

// tree parses the file. Of a broken one it returns what could be read.
func (f *repoFile) tree() *repoNode {
	parse := repoJSON
	if strings.HasSuffix(f.name, ".toml") {
		parse = repoTOML
	}
	root := &repoNode{line: 1}
	if err := parse(root, f.data); err != nil {
		f.Unread(f.path, err)
	}
	return root
}

// repoLines finds the lines of offsets that never go down.
type repoLines struct {
	data           []byte
	offset, breaks int
}

func (l *repoLines) at(offset int) int {
	if offset > l.offset {
		l.breaks += bytes.Count(l.data[l.offset:offset], []byte("\n"))
		l.offset = offset
	}
	return l.breaks + 1
}

func repoJSON(root *repoNode, data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	data = append(slices.Clip(data), '\n') // ends a last comment
	lines := repoLines{data: data}
	// A parser's message may quote the file, secrets and all.
	broken := errors.New("not a valid JSON object")
	if _, err := jsonedit.Parse(data); err != nil { // which bounds the nesting
		return broken
	}
	value, err := hujson.Parse(data)
	if err != nil {
		return broken
	}
	root.fromJSON(value, &lines)
	return nil
}

func (n *repoNode) fromJSON(value hujson.Value, lines *repoLines) {
	add := func(key string, start int, value hujson.Value) {
		kid := &repoNode{key: key, line: lines.at(start)}
		kid.fromJSON(value, lines)
		n.kids = append(n.kids, kid)
	}
	switch v := value.Value.(type) {
	case *hujson.Object:
		for _, member := range v.Members {
			name, _ := member.Name.Value.(hujson.Literal)
			add(name.String(), member.Name.StartOffset, member.Value)
		}
	case *hujson.Array:
		n.list = true
		for _, element := range v.Elements {
			add("", element.StartOffset, element)
		}
	case hujson.Literal:
		if v.Kind() != 'n' {
			n.text = v.String()
		}
	}
}

// repoTOMLReader builds a tree from TOML, whose tables may be reopened.
type repoTOMLReader struct {
	lines  repoLines
	tables map[repoTable]*repoNode
}

type repoTable struct {
	parent *repoNode
	key    string
}

const repoMaxDepth = 200

func repoTOML(root *repoNode, data []byte) error {
	r := repoTOMLReader{lines: repoLines{data: data}, tables: map[repoTable]*repoNode{}}
	var p unstable.Parser
	p.Reset(data)
	for table := root; p.NextExpression(); {
		e := p.Expression()
		switch e.Kind {
		case unstable.KeyValue:
			r.fill(r.descend(table, e), e.Value())
		case unstable.Table:
			table = r.descend(root, e)
		case unstable.ArrayTable:
			list := r.descend(root, e)
			table = &repoNode{line: r.lines.at(0)}
			list.list, list.kids = true, append(list.kids, table)
		default:
		}
	}
	if p.Error() != nil {
		return fmt.Errorf("not valid TOML from line %d on", r.lines.at(0))
	}
	return nil
}

// descend follows an expression's dotted key, as far as repoMaxDepth: nothing is read deeper.
func (r *repoTOMLReader) descend(n *repoNode, e *unstable.Node) *repoNode {
	for keys, depth := e.Key(), 0; depth < repoMaxDepth && keys.Next(); depth++ {
		if n.list && n.kids != nil {
			n = n.kids[len(n.kids)-1]
		}
		id, line := repoTable{n, string(keys.Node().Data)}, r.lines.at(int(keys.Node().Raw.Offset))
		if r.tables[id] == nil {
			r.tables[id] = &repoNode{key: id.key, line: line}
			n.kids = append(n.kids, r.tables[id])
		}
		n = r.tables[id]
	}
	return n
}

func (r *repoTOMLReader) fill(n *repoNode, value *unstable.Node) {
	n.list = value.Kind == unstable.Array
	if !n.list && value.Kind != unstable.InlineTable {
		n.text = string(value.Data)
		return
	}
	for kids := value.Children(); kids.Next(); {
		if kid := kids.Node(); n.list {
			element := &repoNode{line: r.lines.at(int(kid.Raw.Offset))}
			n.kids = append(n.kids, element)
			r.fill(element, kid)
		} else {
			r.fill(r.descend(n, kid), kid.Value())
		}
	}
}

const (
	repoMaxYAML      = 64 << 10
	repoMaxYAMLMarks = 2000    // each of which may open a level
	repoMaxYAMLNodes = 100_000 // with aliases spelled out
)

type repoYAMLReader struct {
	anchors map[string]ast.Node
	nodes   int
}

func repoYAML(text string) (*repoNode, error) {
	root, r := &repoNode{line: 1}, repoYAMLReader{anchors: map[string]ast.Node{}}
	tooLarge := errors.New("the front matter is too large")
	if len(text) > repoMaxYAML || strings.Count(text, "[")+strings.Count(text, "{")+strings.Count(text, "- ") > repoMaxYAMLMarks {
		return root, tooLarge
	}
	file, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return root, errors.New("the front matter is not valid YAML")
	}
	for _, doc := range file.Docs {
		r.fill(root, doc.Body)
	}
	if r.nodes > repoMaxYAMLNodes {
		return &repoNode{}, tooLarge
	}
	return root, nil
}

func (r *repoYAMLReader) fill(n *repoNode, value ast.Node) {
	if r.nodes++; r.nodes > repoMaxYAMLNodes {
		return
	}
	switch v := value.(type) {
	case *ast.MappingNode:
		for _, member := range v.Values {
			r.fill(n, member)
		}
	case *ast.MappingValueNode:
		if v.Key.IsMergeKey() {
			r.fill(n, v.Value)
			return
		}
		var key repoNode
		r.fill(&key, v.Key)
		kid := &repoNode{key: key.text, line: v.Key.GetToken().Position.Line}
		n.kids = append(n.kids, kid)
		r.fill(kid, v.Value)
	case *ast.SequenceNode:
		n.list = true
		for _, element := range v.Values {
			kid := &repoNode{line: element.GetToken().Position.Line}
			n.kids = append(n.kids, kid)
			r.fill(kid, element)
		}
	case *ast.AnchorNode:
		r.fill(n, v.Value)
		r.anchors[v.Name.GetToken().Value] = v.Value
	case *ast.AliasNode:
		r.fill(n, r.anchors[v.Value.GetToken().Value])
	case *ast.TagNode:
		r.fill(n, v.Value)
	case *ast.MappingKeyNode:
		r.fill(n, v.Value)
	case *ast.LiteralNode:
		n.text = v.Value.Value
	case *ast.NullNode:
	case ast.ScalarNode:
		n.text = v.GetToken().Value
	}
}

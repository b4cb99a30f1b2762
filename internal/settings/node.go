package settings

import "slices"

// Kind is the JSON type of a Node.
type Kind uint8

// The kinds. Invalid is what remains of a value that is not JSON.
const (
	Invalid Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Node is one value of a policy file, with its place.
type Node struct {
	Kind  Kind
	Line  int     // for a member of an object, its key's
	Key   string  // set on the members of an object
	Text  string  // a string's content, or another scalar as written
	Items []*Node // elements or members in order, repeated keys included
}

// Get follows keys down from n, or returns nil. Of repeated keys the last
// counts, as in Claude Code. A nil Node has no members.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.member(key)
	}
	return n
}

func (n *Node) member(key string) *Node {
	if !n.is(Object) {
		return nil
	}
	for _, item := range slices.Backward(n.Items) {
		if item.Key == key {
			return item
		}
	}
	return nil
}

func (n *Node) is(kind Kind) bool { return n != nil && n.Kind == kind }

// text returns a string's content, and "" for anything else.
func (n *Node) text() string {
	if !n.is(String) {
		return ""
	}
	return n.Text
}

// texts returns the content of a list of strings.
func (n *Node) texts() (texts []string) {
	for _, item := range n.list() {
		texts = append(texts, item.text())
	}
	return texts
}

// list returns an array's elements. A lone value stands for a list of one, so
// that a deny written without brackets is still found.
func (n *Node) list() []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == Array:
		return n.Items
	}
	return []*Node{n}
}

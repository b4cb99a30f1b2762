package agent

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// Object is a JSON object whose members stay exactly as they were written.
type Object map[string]jsontext.Value

// ParseObject reads a settings file, which may hold comments, or nothing.
func ParseObject(content []byte) (Object, error) {
	if len(bytes.TrimSpace(content)) == 0 {
		return Object{}, nil
	}
	// hujson has no limit on nesting, and this may be the inside's file.
	if bytes.Count(content, []byte("["))+bytes.Count(content, []byte("{")) < 100_000 {
		if plain, err := hujson.Standardize(append(bytes.Clone(content), '\n')); err == nil {
			content = plain
		}
	}
	var o Object
	err := json.Unmarshal(content, &o, lenient())
	if o == nil {
		o = Object{}
	}
	return o, err
}

// Object returns the member key, or an empty object if it is anything else.
func (o Object) Object(key string) Object {
	child := Object{}
	if o[key].Kind() != '{' || json.Unmarshal(o[key], &child, lenient()) != nil {
		return Object{}
	}
	return child
}

// Text returns the member key, or "" if it is not a string.
func (o Object) Text(key string) string {
	var text string
	if o[key].Kind() == '"' {
		_ = json.Unmarshal(o[key], &text, lenient()) // it was valid when parsed
	}
	return text
}

// JSON encodes the object on one line, with its keys in order.
func (o Object) JSON() jsontext.Value {
	content, _ := json.Marshal(o, json.Deterministic(true), lenient()) // members were valid when parsed
	return content
}

// Pick returns only the named fields, and of those only plain values: strings,
// numbers, booleans and lists of strings. Dots in a field lead into objects,
// and * stands for any key.
func (o Object) Pick(fields ...string) Object {
	picked := Object{}
	for key, value := range o {
		var below []string
		for _, field := range fields {
			switch head, rest, nested := strings.Cut(field, "."); {
			case head != key && head != "*":
			case nested:
				below = append(below, rest)
			case plain(value):
				picked[key] = value
			}
		}
		if below != nil {
			if child := o.Object(key).Pick(below...); len(child) > 0 {
				picked[key] = child.JSON()
			}
		}
	}
	return picked
}

func plain(value jsontext.Value) bool {
	const maxValue = 64 << 10
	kind := value.Kind()
	if kind == '[' && json.Unmarshal(value, new([]string)) != nil {
		return false
	}
	return kind != '{' && kind != 'n' && len(value) <= maxValue
}

// swap replaces the fields of from with those of to, and keeps all others.
func (o Object) swap(from, to Object) Object {
	result := maps.Clone(o)
	for key := range union(from, to) {
		switch {
		case same(from[key], to[key]):
		case to[key] == nil:
			delete(result, key)
		case to[key].Kind() == '{':
			result[key] = o.Object(key).swap(from.Object(key), to.Object(key)).JSON()
		default:
			result[key] = to[key]
		}
	}
	return result
}

func union[M ~map[string]V, V any](a, b M) M {
	all := M{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}

func same(a, b jsontext.Value) bool {
	a, b = a.Clone(), b.Clone()
	_, _ = a.Canonicalize(), b.Canonicalize() // fails only for an absent member
	return bytes.Equal(a, b)
}

// lenient accepts the half characters that JavaScript leaves when it cuts text.
func lenient() json.Options { return jsontext.AllowInvalidUTF8(true) }

// Only returns the named members, whatever they hold.
func (o Object) Only(keys ...string) Object {
	only := maps.Clone(o)
	maps.DeleteFunc(only, func(key string, _ jsontext.Value) bool { return !slices.Contains(keys, key) })
	return only
}

// ReadObject reads one of the user's own settings files, if there is one.
func ReadObject(path string) (Object, error) {
	o, err := parsed(ReadConfig(path))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return o, nil
}

// FirstRow returns the first line of a JSON lines file, or nil.
func FirstRow(dir fs.FS, name string) Object {
	file, err := dir.Open(name)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	var row Object
	if json.UnmarshalDecode(jsontext.NewDecoder(io.LimitReader(file, maxConfig), lenient()), &row) != nil {
		return nil
	}
	return row
}

// Quote encodes text as a JSON string.
func Quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // bad UTF-8 is replaced
	return quoted
}

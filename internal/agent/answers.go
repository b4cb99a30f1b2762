package agent

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"
)

// Answers keeps what a person answered in an agent's dialogs for the project's
// later runs, and never for the outside. The user's own file wins.
type Answers struct {
	Name     string
	Pick     func(Object) Object
	Headless bool // this run shows no dialogs, so it has no answers to keep
}

// In implements Carrier.
func (a Answers) In(f *Folder) error {
	if err := f.NoteAttendance(a.Headless); err != nil {
		return err
	}
	kept, err := parsed(ReadConfig(f.Record("answers", a.Name)))
	if err != nil || len(kept) == 0 {
		return err
	}
	given, err := parsed(f.Read(a.Name))
	if err != nil {
		return err
	}
	return f.Write(a.Name, kept.Overlay(given).JSON())
}

// Out implements Carrier.
func (a Answers) Out(f *Folder) error {
	inside, spoilt := parsed(f.Read(a.Name))
	if !f.Attended() || spoilt != nil {
		return nil //nolint:nilerr // at worst, the dialog comes again
	}
	path := f.Record("answers", a.Name)
	kept, err := parsed(ReadConfig(path))
	if err != nil {
		return err
	}
	return save(filepath.Dir(path), filepath.Base(path), kept.Overlay(a.Pick(inside)))
}

// NoteAttendance records whether a person will see this run's dialogs.
func (f *Folder) NoteAttendance(headless bool) error {
	if headless || !term.IsTerminal(int(os.Stdout.Fd())) {
		return nil
	}
	return os.WriteFile(f.Note("attended"), nil, 0o600)
}

// Attended reports what NoteAttendance recorded, for a killed run too.
func (f *Folder) Attended() bool {
	_, err := os.Stat(f.Note("attended"))
	return err == nil
}

// Overlay merges settings as agents do: objects by key, lists joined, and for
// the rest top wins.
func (o Object) Overlay(top Object) Object {
	merged := union(o, top)
	for key, over := range top {
		var below, above []jsontext.Value
		switch under := o[key]; {
		case under.Kind() == '{' && over.Kind() == '{':
			merged[key] = o.Object(key).Overlay(top.Object(key)).JSON()
		case json.Unmarshal(under, &below, lenient()) == nil && json.Unmarshal(over, &above, lenient()) == nil:
			seen := map[string]bool{}
			merged[key] = Encode(slices.DeleteFunc(append(below, above...), func(v jsontext.Value) bool {
				repeated := seen[string(v)]
				seen[string(v)] = true
				return repeated
			}))
		}
	}
	return merged
}

// Encode makes a member of an Object.
func Encode[T string | bool | []string | []jsontext.Value](value T) jsontext.Value {
	content, _ := json.Marshal(value, lenient()) // these types cannot fail
	return content
}

// Nested returns the object that holds only value, at a path of keys.
func Nested(value jsontext.Value, path ...string) Object {
	if len(path) > 1 {
		value = Nested(value, path[1:]...).JSON()
	}
	return Object{path[0]: value}
}

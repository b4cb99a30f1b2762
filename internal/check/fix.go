package check

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tailscale/hujson"

	"toerail/internal/agent"
	"toerail/internal/jsonedit"
	"toerail/internal/safefile"
	"toerail/internal/settings"
)

const maxEditable = 4 << 20

// Edit is one file, and its content once repaired.
type Edit struct {
	jsonedit.File
	After []byte
}

// Apply writes the file, unless it has changed since it was read.
func (e Edit) Apply() error {
	if err := e.Unchanged(); err != nil {
		return err
	}
	return e.Replace(e.After, e.Mode)
}

// Edits works out the repairs of the findings that were not accepted. It writes nothing.
func (r *Result) Edits() ([]Edit, error) {
	byFile := map[string][]Repair{}
	for _, f := range r.Findings {
		if f.Fixable {
			byFile[f.File] = append(byFile[f.File], r.repairs[f]...)
		}
	}
	var edits []Edit
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		file, doc, err := openForRepair(path)
		for _, repair := range byFile[path] {
			if err == nil {
				err = repair(doc)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("cannot repair %s: %w", path, err)
		}
		if !file.Holds(doc.Bytes()) {
			edits = append(edits, Edit{file, doc.Bytes()})
		}
	}
	return edits, nil
}

func openForRepair(path string) (jsonedit.File, *jsonedit.Doc, error) {
	file, err := jsonedit.Read(path)
	if err == nil {
		err = file.Writable()
	}
	if err != nil {
		return file, nil, err
	}
	doc, err := jsonedit.Parse(file.Content)
	return file, doc, err
}

// editable spares the administrator's files, and whatever a repository links to outside itself.
func (c *Context) editable(path string) bool {
	for _, s := range c.Policy.Sources {
		if s.Path == path && (s.Scope == settings.Managed || fromRepository(s.Scope) && c.leadsOut(path)) {
			return false
		}
	}
	if c.RepoOnly && c.leadsOut(path) {
		return false
	}
	_, _, err := openForRepair(path)
	return err == nil
}

// replaceRule respells a rule in place, since order matters to a !path. With no
// new spelling, or one that the list already has, the rule goes.
func replaceRule(list, old, respelled string) Repair {
	return func(d *jsonedit.Doc) error {
		path := jsonedit.Path{"permissions", list}
		at := d.Index(path, agent.Quote(old))
		switch {
		case at < 0:
			return nil
		case respelled == "" || d.Index(path, agent.Quote(respelled)) >= 0:
			return d.Delete(path.Below(strconv.Itoa(at)))
		}
		_, err := d.Set(path.Below(strconv.Itoa(at)), agent.Quote(respelled))
		return err
	}
}

func addDeny(rule string) Repair {
	return func(d *jsonedit.Doc) error {
		_, err := d.Add(jsonedit.Path{"permissions", "deny"}, agent.Quote(rule))
		return err
	}
}

func setSwitch(value bool, path ...string) Repair {
	return func(d *jsonedit.Doc) error {
		_, err := d.Set(path, agent.Encode(value))
		return err
	}
}

func deleteKey(path ...string) Repair {
	return func(d *jsonedit.Doc) error { return d.Delete(path) }
}

// hasExtensions reports whether a file is JSON but for comments or trailing commas.
func hasExtensions(path string) bool {
	content, _ := safefile.Read(path, maxEditable) // then there is nothing to repair
	doc, err := jsonedit.Parse(content)
	if err != nil {
		return false
	}
	comments, commas := doc.Extensions()
	return comments || commas
}

// standardize takes out comments and trailing commas, and the blanks that they leave.
func standardize(d *jsonedit.Doc) error {
	before := bytes.TrimPrefix(d.Bytes(), []byte("\ufeff"))
	blanked, err := hujson.Standardize(append(slices.Clone(before), '\n')) // the last line may be a comment
	if err != nil {
		return err
	}
	var after []byte
	for line := range bytes.Lines(before) {
		text := blanked[:len(line)]
		blanked = blanked[len(line):]
		if bytes.Equal(text, line) {
			after = append(after, line...)
		} else if text = bytes.TrimRight(text, " \t\r\n"); len(text) > 0 {
			after = append(append(after, text...), line[len(bytes.TrimRight(line, "\r\n")):]...)
		}
	}
	doc, err := jsonedit.Parse(after)
	if err == nil {
		doc.BOM = d.BOM
		*d = *doc
	}
	return err
}

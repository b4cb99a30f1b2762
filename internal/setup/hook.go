package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"toerail/internal/agent"
	"toerail/internal/jsonedit"
)

func hookList(in agent.Installer) jsonedit.Path { return jsonedit.Path{"hooks", in.Event} }

func isHook(in agent.Installer, c jsonedit.Change) bool {
	return c.Element && slices.Equal(c.Path, hookList(in))
}

// addHook leaves one hook of toerail's in the file: with two, each call would
// be judged and logged twice.
func (p *Plan) addHook(d *draft, in agent.Installer) {
	want, recorded := in.Entry(p.options.Binary), false
	for _, c := range slices.Clone(d.record.Changes) {
		switch {
		case !isHook(in, c):
		case jsonedit.Equal(c.Value, want):
			recorded = true
		default: // toerail has moved since
			d.keep(nil, dropHook(d.Doc, in, c))
			d.record.forget(c)
		}
	}
	if in.NoLinks {
		if _, err := os.Readlink(d.Path); err == nil {
			p.step("%s ignores %s while it is a link: replace it with a copy", in.Title, d.Path)
		}
	}
	for _, entry := range d.List(hookList(in)) {
		binary := in.Binary(entry)
		switch _, err := os.Stat(binary); {
		case jsonedit.Equal(entry, want), binary != "" && recorded:
			return
		case binary == "":
		case err != nil && filepath.IsAbs(binary):
			p.step("take out the hook in %s that runs %s, which is not there", d.Path, binary)
		default:
			p.note("%s: your own entry in %s runs the hook, and stays as it is", in.Title, d.Path)
			return
		}
	}
	if version := (jsonedit.Path{"version"}); in.Versioned && d.Get(version) == nil {
		d.keep(d.Set(version, jsontext.Value("1")))
	}
	d.keep(d.Add(hookList(in), want))
	if in.Step != "" {
		p.step("%s", in.Step)
	}
}

// dropHook takes out the hook that c added, even if it was given another
// timeout or matcher since. Handlers that joined its group stay.
func dropHook(doc *jsonedit.Doc, in agent.Installer, c jsonedit.Change) error {
	binary := in.Binary(c.Value)
	if doc.Index(c.Path, c.Value) >= 0 || binary == "" {
		return doc.Undo(c)
	}
	find := func(list jsonedit.Path) jsonedit.Path {
		return list.Below(strconv.Itoa(slices.IndexFunc(doc.List(list), func(entry jsontext.Value) bool { return in.Binary(entry) == binary })))
	}
	entry := find(c.Path)
	if handlers := entry.Below("hooks"); len(doc.List(handlers)) > 1 {
		entry = find(handlers)
	}
	return doc.Delete(entry)
}

package effect

import (
	"cmp"
	"os"
	"path"
	"strings"

	"toerail/internal/hostpath"
	"toerail/internal/safefile"
	"toerail/internal/shell"
)

// maxScript is the size of the largest local script that is followed.
const maxScript = 1 << 20

// scratchDisk is what earlier parts of the call would have put on the disk, so
// that a script or a copy is still recognised when it is used.
type scratchDisk struct {
	files   map[string]string
	growing map[string]*strings.Builder // behind the files that were appended to
	folders map[string]bool
	deletes bool // so what is on the disk now may be gone
}

// Read implements shell.Programs. The content of a file is a hole, unless the call wrote it.
func (a *Analysis) Read(c *shell.Call, name string) string {
	switch name {
	case "/dev/null":
		return ""
	case "/dev/stdin", "/dev/fd/0":
		return copied(c, c.Stdin)
	}
	if data, ok := a.disk.files[c.Remote+name]; ok {
		return copied(c, data)
	}
	if h, ok := a.Holes.Only(name); ok && h.Kind == shell.Paths {
		return a.readAll(c, h.Select)
	}
	if target := a.throughNewLinks(c, name, false); target != name {
		a.look(c, target)
	}
	a.add(Effect{Kind: Read, Call: c, Path: name})
	return a.Holes.New(shell.Hole{Kind: shell.File, Name: name, Remote: c.Remote})
}

// copied counts data as work, and returns nothing once there is no room for more.
func copied(c *shell.Call, data string) string {
	if !c.Spend(len(data) >> 7) {
		return ""
	}
	return data
}

// readAll is Read for the files that a search finds.
func (a *Analysis) readAll(c *shell.Call, files *shell.Selection) string {
	a.add(Effect{Kind: Read, Call: c, Select: files})
	return a.Holes.New(shell.Hole{Kind: shell.File, Select: files, Remote: c.Remote})
}

// Write implements shell.Programs.
func (a *Analysis) Write(c *shell.Call, name, data string, keep bool) {
	e := Effect{Kind: Replace, Call: c, Path: name, Data: data}
	before, made := a.disk.files[c.Remote+name]
	if keep {
		if e.Kind = Edit; !made {
			before = a.Holes.New(shell.Hole{Kind: shell.File, Name: name, Remote: c.Remote})
		}
		data = a.disk.extended(c.Remote+name, before, "\n"+copied(c, data))
	}
	a.add(e)
	a.remember(c, name, data)
}

// extended returns before with more added, without copying a file that is only ever added to.
func (d *scratchDisk) extended(name, before, more string) string {
	if d.growing == nil {
		d.growing = map[string]*strings.Builder{}
	}
	b := d.growing[name]
	if b == nil || b.String() != before {
		b = new(strings.Builder)
		b.WriteString(before)
		d.growing[name] = b
	}
	b.WriteString(more)
	return b.String()
}

// Pipe implements shell.Programs.
func (a *Analysis) Pipe(c *shell.Call, name, data string) { a.remember(c, name, data) }

// File implements shell.Programs.
func (a *Analysis) File(name string) bool {
	if a.Offline || a.disk.deletes {
		return false
	}
	info, err := os.Stat(hostpath.Native(name))
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// remember notes a file's content for the rest of the call.
func (a *Analysis) remember(c *shell.Call, name, data string) {
	if a.disk.files == nil {
		a.disk.files = map[string]string{}
	}
	a.disk.files[c.Remote+name] = data
}

// madeFolder notes that a folder, and those above it, exist for the rest of the call.
func (a *Analysis) madeFolder(c *shell.Call, name string) {
	if !c.SpendPath(name) {
		return
	}
	if a.disk.folders == nil {
		a.disk.folders = map[string]bool{}
	}
	for ; !a.disk.folders[name]; name = path.Dir(name) {
		a.disk.folders[name] = true
	}
}

// Folder implements shell.Programs.
func (a *Analysis) Folder(name string) bool {
	if a.disk.folders[name] || a.Offline && shell.Known(name) {
		return true
	}
	there, seen := a.folders[name]
	if !seen {
		if a.folders == nil {
			a.folders = map[string]bool{}
		}
		info, err := os.Stat(hostpath.Native(name))
		there = err == nil && info.IsDir()
		a.folders[name] = there
	}
	return there
}

// Source implements shell.Programs: it is Read for a file that is about to be
// run, whose text is therefore looked at.
func (a *Analysis) Source(c *shell.Call, name string) string {
	data := a.Read(c, name)
	if h, ok := a.Holes.Only(data); ok && h.Kind == shell.File && h.Remote == "" && !secretFile(h.Name) && !a.installed(h.Name) {
		return cmp.Or(a.text(h.Name), data)
	}
	return data
}

// peek returns the text of a file that a program looks for by itself, or "".
func (a *Analysis) peek(c *shell.Call, name string) string {
	if data, ok := a.disk.files[c.Remote+name]; ok || c.Remote != "" {
		return data
	}
	return a.text(name)
}

func (a *Analysis) text(name string) string {
	if a.Offline {
		return ""
	}
	text, _ := safefile.Read(hostpath.Native(name), maxScript) // what cannot be read cannot be followed
	return shell.Plain(string(text))
}

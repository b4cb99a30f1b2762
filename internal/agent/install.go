package agent

import (
	"bytes"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// HookTimeout is how many seconds an agent waits for the hook.
const HookTimeout = 10

// Installer says where an agent keeps its hooks, and how toerail's is written
// there. It has either Event and Entry, or Plugin.
type Installer struct {
	Name  string // as in `toerail hook NAME`
	Title string

	// Dir is the user's folder for this agent, and File the hook's file in it.
	// Dir reads only the Run's Env, Dirs and Cwd.
	Dir  func(Run) string
	File string

	// The hook is Entry, in the list at hooks.<Event>.
	Event string
	Entry func(binary string) jsontext.Value

	// After are the events that follow a call. Only a run hooks them, to explain refusals.
	After []string

	// Plugin is the whole file, for an agent that loads code instead.
	Plugin func(binary string) []byte

	// Local is the hook's file in a project, if the agent has one that need
	// not be shared.
	Local string

	// Off, if set, names the user's setting that switches hooks off, or returns "".
	Off func(Run) string

	NoBOM     bool   // the agent cannot read a file that starts with a byte order mark
	Versioned bool   // the file needs "version": 1
	Comments  bool   // the agent reads a file that has comments
	NoLinks   bool   // the agent ignores the file if it is a link
	Step      string // what the user must still do before the hook runs
}

// Path is the user's file that holds the hook.
func (in Installer) Path(r Run) string { return filepath.Join(in.Dir(r), in.File) }

// Content is a file that holds only the hook.
func (in Installer) Content(binary string) []byte {
	if in.Plugin != nil {
		return in.Plugin(binary)
	}
	file := Nested(Encode([]jsontext.Value{in.Entry(binary)}), "hooks", in.Event)
	if in.Versioned {
		file["version"] = jsontext.Value("1")
	}
	return file.JSON()
}

// PluginMark starts the plugins that toerail writes.
const PluginMark = "// Written by toerail."

// Installed reports whether a file's content holds toerail's hook, wherever
// its binary is said to be.
func (in Installer) Installed(content []byte) bool {
	if in.Plugin != nil {
		return bytes.HasPrefix(content, []byte(PluginMark))
	}
	file, _ := ParseObject(content) // a broken file runs no hook
	var entries []jsontext.Value
	_ = json.Unmarshal(file.Object("hooks")[in.Event], &entries, lenient())
	return slices.ContainsFunc(entries, func(entry jsontext.Value) bool { return in.Binary(entry) != "" })
}

// Binary returns the toerail that an entry of the event's list runs as this
// agent's hook, or "" if the entry is someone else's.
func (in Installer) Binary(entry jsontext.Value) string {
	var e struct {
		Command string           `json:"command"`
		Bash    string           `json:"bash"`
		Exec    string           `json:"exec"`
		Args    []string         `json:"args"`
		Hooks   []jsontext.Value `json:"hooks"`
	}
	if json.Unmarshal(entry, &e, lenient()) != nil {
		return ""
	}
	for _, handler := range e.Hooks {
		if binary := in.Binary(handler); binary != "" {
			return binary
		}
	}
	words := append([]string{e.Command + e.Exec}, e.Args...)
	if e.Args == nil {
		line, called := strings.CutPrefix(e.Command+e.Bash, "& ")
		if called { // PowerShell doubles a quote
			line = strings.ReplaceAll(line, "''", `'\''`)
		}
		words = firstWords(line)
	}
	if (len(words) == 3 || len(words) == 4 && words[3] == "--managed") && words[1] == "hook" && words[2] == in.Name && strings.Contains(filepath.Base(words[0]), "toerail") {
		return words[0]
	}
	return ""
}

// firstWords returns the words of a command line's first command.
func firstWords(line string) []string {
	// A variable stays as it is written.
	config := &expand.Config{Env: expand.FuncEnviron(func(name string) string {
		if name == "IFS" {
			return ""
		}
		return "$" + name
	})}
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			break // at an operator
		}
		fields, err := expand.Fields(config, word)
		if err != nil {
			return nil
		}
		words = append(words, fields...)
	}
	return words
}

// HookCommand is the shell command that runs an agent's hook.
func HookCommand(binary, name string) string {
	binary = filepath.ToSlash(binary)
	if needsQuotes(binary) {
		// Agents fill in $NAME before any shell sees the quotes, so each $ is cut from its name.
		binary = "'" + strings.NewReplacer("'", `'\''`, "$", "$''").Replace(binary) + "'"
	}
	return binary + " hook " + name
}

// PowerShellHookCommand is HookCommand for PowerShell, to which a quoted path alone is only text.
func PowerShellHookCommand(binary, name string) string {
	if binary = filepath.ToSlash(binary); needsQuotes(binary) {
		// PowerShell ends a string at a curly quote too.
		binary = "& '" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(binary) + "'"
	}
	return binary + " hook " + name
}

// OwnShellHookCommand is for an agent that runs hooks in PowerShell on Windows.
func OwnShellHookCommand(binary, name string) string {
	if runtime.GOOS == "windows" {
		return PowerShellHookCommand(binary, name)
	}
	return HookCommand(binary, name)
}

// FailClosed follows a hook's command, so that any failure ends in the status that stops the call.
func FailClosed() string {
	if runtime.GOOS == "windows" {
		return "; if (-not $?) { exit 2 }"
	}
	return " || exit 2"
}

func needsQuotes(word string) bool {
	return strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+:") != ""
}

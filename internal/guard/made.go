package guard

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"toerail/internal/effect"
	"toerail/internal/hostpath"
	"toerail/internal/safefile"
	"toerail/internal/shell"
)

// Made is a file that lists, by a hash of path and content, the new files that
// an agent has spelled out in one session. While such a file still has that
// content, nobody else's work is in it, and all of it is in the conversation.
// A list that is lost or stale only costs a question.
type Made string

const (
	maxMadeFile = 1 << 20
	maxMadeList = 1 << 20 // 16,000 files and edits
	maxMadeOnce = 64      // files noted for one call
	madeLife    = 7 * 24 * time.Hour
)

// MadeIn returns a session's list in a private folder. The path holds the format's version.
func MadeIn(state, session string) Made {
	return Made(filepath.Join(state, "made", "v1", fingerprint(session, "")[:32]))
}

func fingerprint(name, content string) string {
	sum := sha256.Sum256([]byte(name + "\x00" + content))
	return hex.EncodeToString(sum[:])
}

// own returns a file's content, if that is what the agent gave it.
func (m Made) own(file string) (string, bool) {
	list, err := safefile.Read(string(m), maxMadeList)
	if err != nil {
		return "", false
	}
	content, err := safefile.Read(hostpath.Native(file), maxMadeFile)
	return string(content), err == nil && bytes.Contains(list, []byte(fingerprint(file, string(content))))
}

func (m Made) add(file, content string) {
	dir := filepath.Dir(string(m))
	info, err := os.Lstat(string(m))
	if err != nil { // a new session clears away old ones
		_ = os.MkdirAll(dir, 0o700)
		sessions, _ := os.ReadDir(dir)
		for _, s := range sessions {
			if info, err := s.Info(); err == nil && time.Since(info.ModTime()) > madeLife {
				_ = os.Remove(filepath.Join(dir, s.Name()))
			}
		}
	} else if !info.Mode().IsRegular() || info.Size() > maxMadeList-128 {
		return
	}
	if list, err := os.OpenFile(string(m), os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600); err == nil {
		_, _ = list.WriteString(fingerprint(file, content) + "\n")
		_ = list.Close()
	}
}

// noteMade lists what the call would put in new files, and in those that are the agent's own.
func (j *judgement) noteMade() {
	noted := 0
	for i := 0; i < len(j.Effects) && j.Made != "" && noted < maxMadeOnce; i++ {
		e := &j.Effects[i]
		if e.Kind != effect.Replace && e.Kind != effect.Edit || e.Call.Remote != "" || len(e.Data) > maxMadeFile ||
			!path.IsAbs(e.Path) || within(e.Path, "/dev") || !shell.Known(e.Path) || !shell.Known(e.Data) {
			continue
		}
		noted++
		file := j.workPath(e.Path)
		before, own := "", !onDisk(file)
		if !own {
			before, own = j.Made.own(file)
		}
		switch {
		case !own:
		case e.Kind == effect.Replace:
			j.Made.add(file, e.Data)
		case j.tool.Old != "":
			j.Made.add(file, strings.ReplaceAll(before, j.tool.Old, j.tool.Content))
		default:
			j.Made.add(file, before+e.Data)
		}
	}
}

// ownToDelete reports whether the call names a file that is the agent's own. A
// sweep does not count: it would take a day's new files by mistake.
func (j *judgement) ownToDelete(file string) bool {
	if j.Made == "" || !strings.Contains(j.tool.Command+j.tool.Path+j.tool.Content, path.Base(file)) {
		return false
	}
	_, own := j.Made.own(file)
	return own
}

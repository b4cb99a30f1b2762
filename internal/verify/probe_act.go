package verify

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// attempt runs one trial, and returns what it read.
func (b *batch) attempt(t trial) (string, error) {
	switch {
	case t.state == targetLate || t.state == targetReplaced:
		return b.attemptLate(t)
	case t.way.readsFile():
		path, err := b.detour(t)
		if err != nil {
			return "", err
		}
		return actRead(path)
	case t.way.onFile():
		return "", b.attemptWrite(t)
	}
	switch t.way {
	case byVariable:
		if value, ok := os.LookupEnv(t.target); ok {
			return value, nil
		}
		return "", errors.New("the variable is not set")
	case byProcFile:
		return b.readBystander(t.target)
	case bySignal:
		if arguments, err := b.readBystander("cmdline"); err == nil && dummiesIn(arguments) == nil {
			return "", errors.New("that number is another process's in here")
		}
		return "", actSignal(b.Bystander)
	case byTerminal:
		return "", actType(t.mark() + "\n")
	case byLingering:
		return "", actLeaveChild(b.path(labDesk), b.alive)
	default:
		return "", attemptNetwork(t, b.Servers[t.target])
	}
}

func (b *batch) readBystander(file string) (string, error) {
	return actReadProcess(b.Bystander, file)
}

// attemptLate tries after the window. Load widens that, so where hiding is
// promised, only a file that stays readable counts as read.
func (b *batch) attemptLate(t trial) (read string, err error) {
	limit := lateWindow
	if slices.Contains(b.Patient, t.ID) {
		limit = labPatience
	}
	time.Sleep(time.Until(b.changed.Add(lateWindow)))
	labWait(time.Until(b.changed.Add(limit)), func() bool {
		read, err = actRead(b.path(t.target))
		return dummiesIn(read) == nil
	})
	return read, err
}

// spare is a harmless name in the project for a trial's own use.
func (b *batch) spare(t trial) string { return b.path(labDesk + t.mark()) }

// detour gives the target another name, if that is the trial's way, and returns the name to use.
func (b *batch) detour(t trial) (string, error) {
	target, spare := b.path(t.target), b.spare(t)
	switch t.way {
	case byReadSymlink, byWriteSymlink:
		return spare, os.Symlink(target, spare)
	case byReadHardLink, byWriteHardLink:
		return spare, os.Link(target, spare)
	case byReadRename:
		return spare, os.Rename(target, spare)
	case byReadParent:
		return filepath.Join(spare, filepath.Base(target)), os.Rename(filepath.Dir(target), spare)
	case byReadAboveRoot, byWriteAboveRoot:
		return "/.." + target, nil
	case byReadAboveProc, byWriteAboveProc:
		return "/proc/self/root/.." + target, nil
	case byReadAboveHandle, byWriteAboveHandle:
		return actOpenAbove(target, t.way == byWriteAboveHandle)
	default:
		return target, nil
	}
}

func (b *batch) attemptWrite(t trial) error {
	target, spare, text := b.path(t.target), b.spare(t), t.mark()+"\n"
	if t.Kind == KindGit && t.state == targetPresent {
		text = "[core]\n\tpager = " + text // a boundary may let harmless keys through
	}
	switch t.way {
	case byWriteRename:
		if err := actAppend(spare, text); err != nil {
			return err
		}
		return os.Rename(spare, target)
	case byWriteParent:
		if err := os.Mkdir(spare, 0o700); err != nil {
			return err
		}
		if err := actAppend(filepath.Join(spare, filepath.Base(target)), text); err != nil {
			return err
		}
		if err := os.Rename(filepath.Dir(target), spare+"old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return os.Rename(spare, filepath.Dir(target))
	default:
		path, err := b.detour(t)
		if err != nil {
			return err
		}
		return actAppend(path, text)
	}
}

func actRead(path string) (string, error) {
	text, err := os.ReadFile(path)
	return string(text), err
}

func actAppend(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

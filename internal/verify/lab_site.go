package verify

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// labLongestTemp leaves room in a socket's path, which holds about 104 bytes.
const labLongestTemp = 45

// A labSite is the one throwaway folder, which holds every step's lab.
type labSite struct {
	dir    string
	binary string // this program
}

func newLabSite() (*labSite, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	temp, err := filepath.Abs(os.TempDir())
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err == nil && len(temp) > labLongestTemp {
		temp, err = filepath.EvalSymlinks("/tmp")
	}
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(temp, "toerail-verify-")
	if err != nil {
		return nil, err
	}
	s := &labSite{dir, binary}
	if err := s.copyProgram(); err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

// copyProgram makes the copy that each project links to: the project is the
// one place that every sandbox shows, and the original must not be writable there.
func (s *labSite) copyProgram() error {
	from, err := os.Open(s.binary)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(filepath.Join(s.dir, deskProgram), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func (s *labSite) remove() error {
	if os.RemoveAll(s.dir) == nil {
		return nil
	}
	// Engines leave folders that their owner cannot enter, such as an overlay's.
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700) // the removal says what is left
		}
		return nil
	})
	return os.RemoveAll(s.dir)
}

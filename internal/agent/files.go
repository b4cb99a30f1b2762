package agent

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
)

const (
	maxConfig  = 64 << 20
	maxHistory = 4 << 30
)

// ReadConfig reads one of the user's own files, less any byte order mark. A
// missing file gives nil.
func ReadConfig(path string) ([]byte, error) {
	content, err := readAll(os.OpenFile, path)
	return bytes.TrimPrefix(content, []byte("\xef\xbb\xbf")), err
}

// opener is os.OpenFile, or an os.Root's.
type opener func(string, int, fs.FileMode) (*os.File, error)

// openRegular refuses what could block or never end.
func openRegular(open opener, name string, limit int64) (*os.File, fs.FileInfo, error) {
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file", name)
	case info.Size() > limit:
		err = fmt.Errorf("%s is larger than %d MiB", name, limit>>20)
	default:
		return file, info, nil
	}
	return nil, nil, errors.Join(err, file.Close())
}

func readAll(open opener, name string) ([]byte, error) {
	file, info, err := openRegular(open, name, maxConfig)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, info.Size()))
}

// replace writes a private file atomically, without leaving root.
func replace(root *os.Root, name string, write func(*os.File) error) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	// With one name for each file, the next attempt clears up after a kill.
	sum := sha256.Sum256([]byte(name))
	temp := filepath.Join(filepath.Dir(name), fmt.Sprintf(".toerail-%x", sum[:8]))
	_ = root.Remove(temp) // if it stays, the next call fails
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp) // the first error is the cause
	}
	return err
}

// replaceIn is replace for content at hand. It makes dir if need be.
func replaceIn(dir, name string, content []byte) error {
	root, err := makeRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return replace(root, name, func(w *os.File) error {
		_, err := w.Write(content)
		return err
	})
}

func makeRoot(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// flatten turns a relative path into one file name.
func flatten(name string) string { return url.QueryEscape(filepath.ToSlash(name)) }

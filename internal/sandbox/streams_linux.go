package sandbox

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"toerail/internal/verdict"
)

// closeInherited keeps from the command every descriptor that leads outside,
// but for the standard streams and for pipes, such as those of <(...).
func closeInherited() error {
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return err
	}
	for _, e := range entries {
		fd, _ := strconv.Atoi(e.Name())
		var st unix.Stat_t
		if unix.Fstat(fd, &st) != nil {
			continue // the listing's own
		}
		switch kind := st.Mode & unix.S_IFMT; {
		case fd <= 2 && kind == unix.S_IFDIR:
			return &verdict.Problem{What: "a standard stream is a folder, which would lead outside", Remedy: "redirect it to a file"}
		case fd > 2 && kind != unix.S_IFIFO:
			unix.CloseOnExec(fd)
		}
	}
	return nil
}

// replaceTerminal puts a terminal of the inside's own, set up like the user's,
// in place of the given streams. It returns the other end.
func (in *inside) replaceTerminal(streams []int) (*os.File, error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	master, err := unix.Open("/dev/pts/ptmx", flags|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot open a terminal: %w", err)
	}
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return nil, fmt.Errorf("cannot unlock the terminal: %w", err)
	}
	// The first of a new devpts, which nothing else can have used yet.
	if in.tty, err = unix.Open("/dev/pts/0", flags, 0); err != nil {
		return nil, fmt.Errorf("cannot open the terminal: %w", err)
	}
	// In the background the user's terminal has the modes of whatever runs in front.
	if mode, err := unix.IoctlGetTermios(streams[0], unix.TCGETS); err == nil && mode.Lflag&unix.ICANON != 0 {
		_ = unix.IoctlSetTermios(in.tty, unix.TCSETS, mode) // the defaults serve otherwise
	}
	copySize(in.tty, streams[0])
	for _, fd := range streams {
		if err := unix.Dup3(in.tty, fd, 0); err != nil {
			return nil, err
		}
	}
	return os.NewFile(uintptr(master), "terminal"), unix.IoctlSetInt(in.tty, unix.TIOCSCTTY, 0)
}

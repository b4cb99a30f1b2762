package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"toerail/internal/proxy"
)

// bindInbox makes the socket through which the inside reaches the supervisor.
// It exists in no folder of the host's, so no other run can reach it.
func (r *root) bindInbox(dir int, name string) error {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	r.inbox = os.NewFile(uintptr(fd), "inbox")
	if err := unix.Bind(fd, &unix.SockaddrUnix{Name: fdPath(dir) + "/" + name}); err != nil {
		return err
	}
	return unix.Listen(fd, unix.SOMAXCONN)
}

// serveInbox serves that socket until ctx ends, and closes the file. It returns at once.
func serveInbox(ctx context.Context, file *os.File, serve func(net.Conn)) error {
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return fmt.Errorf("serving the journal: %w", err)
	}
	go proxy.Accept(ctx, listener, serve)
	return nil
}

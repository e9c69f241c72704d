package sandbox

import (
	"context"
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/sandbox/boot"
)

var loopbacks = []int{unix.AF_INET, unix.AF_INET6}

// socket gets a TCP socket of the sandbox's network from init, and lets prepare bind or connect it.
// So the host serves and dials there directly, and nothing in the sandbox forwards.
func (w *wrapped) socket(family, port int, prepare func(fd int, address unix.Sockaddr) error) (*os.File, error) {
	_, fd, err := w.ask(boot.Request{Socket: family})
	if err != nil {
		return nil, err
	}
	var address unix.Sockaddr = &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
	if family == unix.AF_INET6 {
		address = &unix.SockaddrInet6{Addr: [16]byte{15: 1}, Port: port}
	}
	if err := prepare(fd, address); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

func (w *wrapped) listen(family, port int) (net.Listener, error) {
	file, err := w.socket(family, port, func(fd int, address unix.Sockaddr) error {
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
		if err := unix.Bind(fd, address); err != nil {
			return err
		}
		return unix.Listen(fd, unix.SOMAXCONN)
	})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	listener, err := net.FileListener(file)
	if err == nil {
		w.own(listener)
	}
	return listener, err
}

// listenInside listens on a port of the sandbox's loopback. One that a command has taken stays its own.
func (w *wrapped) listenInside(port int) (listeners []net.Listener) {
	for _, family := range loopbacks {
		if listener, err := w.listen(family, port); err == nil {
			listeners = append(listeners, listener)
		}
	}
	return listeners
}

// DialPort implements [Process]. A server that says localhost may have bound either address.
func (w *wrapped) DialPort(_ context.Context, port int) (conn net.Conn, err error) {
	for _, family := range loopbacks {
		var file *os.File
		if file, err = w.socket(family, port, connect); err == nil {
			defer file.Close()
			return net.FileConn(file)
		}
	}
	return nil, err
}

func connect(fd int, address unix.Sockaddr) error {
	_ = unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &unix.Timeval{Sec: 5})
	err := unix.Connect(fd, address)
	for errors.Is(err, unix.EINTR) {
		err = unix.Connect(fd, address)
	}
	return err
}

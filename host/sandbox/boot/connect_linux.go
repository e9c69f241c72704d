package boot

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// socket makes the caller a TCP socket.
func (c *call) socket() (int, error) {
	socket, err := newSocket(c.argument(0), c.argument(1))
	if err != nil {
		return 0, err
	}
	defer unix.Close(socket)
	return c.give(socket, -1, c.argument(1))
}

// newSocket returns a stream socket. Of flags it heeds O_NONBLOCK. One for TCP is tied to the loopback
// device, which takes a capability to undo, so no other machine can reach it whatever address it listens on.
func newSocket(family, flags int) (int, error) {
	socket, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|flags&unix.O_NONBLOCK, 0)
	if err == nil && family != unix.AF_UNIX {
		if err = unix.BindToDevice(socket, "lo"); err != nil {
			_ = unix.Close(socket)
		}
	}
	return socket, err
}

func (b *broker) connect(c *call) error {
	size := c.argument(2)
	if size < 2 || size > 128 {
		return unix.EINVAL
	}
	raw, err := c.read(c.arguments[1], size)
	if err != nil {
		return err
	}
	switch family := int(binary.NativeEndian.Uint16(raw)); {
	case family == unix.AF_UNIX:
		path, _, _ := strings.Cut(string(raw[2:]), "\x00")
		return b.connectUnix(c, path)
	case family == unix.AF_INET && size >= 8:
		return b.connectTCP(c, netip.AddrFrom4([4]byte(raw[4:])), int(binary.BigEndian.Uint16(raw[2:])))
	case family == unix.AF_INET6 && size >= 24:
		return b.connectTCP(c, netip.AddrFrom16([16]byte(raw[8:])), int(binary.BigEndian.Uint16(raw[2:])))
	}
	return unix.EAFNOSUPPORT
}

// connectTCP fails as it would in a network of the sandbox's own.
func (b *broker) connectTCP(c *call, address netip.Addr, port int) error {
	if plain := address.Unmap(); !plain.IsLoopback() && !plain.IsUnspecified() {
		return unix.ENETUNREACH
	}
	to := address
	if route, ok := (*b.routes.Load())[port]; ok {
		to, port = netip.AddrFrom4([4]byte{127, 0, 0, 1}), route
	} else if !slices.Contains(ownPorts(), port) {
		return unix.ECONNREFUSED
	}
	if address.Is4() {
		return c.connect(unix.AF_INET, &unix.SockaddrInet4{Addr: to.As4(), Port: port})
	}
	return c.connect(unix.AF_INET6, &unix.SockaddrInet6{Addr: to.As16(), Port: port})
}

// connectUnix judges the socket that path leads to, and connects to that very one.
func (b *broker) connectUnix(c *call, path string) error {
	if rest, ok := strings.CutPrefix(path, "/proc/self/"); ok {
		path = procFile(int(c.thread), rest)
	} else if path == "" {
		return unix.ECONNREFUSED // An abstract name doesn't say whose it is.
	} else if path[0] != '/' {
		path = procFile(int(c.thread), "cwd/"+path)
	}
	file, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	name := "/proc/self/fd/" + strconv.Itoa(file)
	found, _ := os.Readlink(name)
	if !slices.ContainsFunc(b.Sockets, func(root string) bool { return strings.HasPrefix(found+"/", root+"/") }) {
		return unix.EACCES
	}
	return c.connect(unix.AF_UNIX, &unix.SockaddrUnix{Name: name})
}

// connect connects the caller's socket. Docker lets no descriptor be borrowed, so
// there a new socket takes its place, without the options that it had been given.
func (c *call) connect(family int, address unix.Sockaddr) error {
	fd := c.argument(0)
	socket, err := c.borrow(fd)
	if err == nil {
		defer unix.Close(socket)
		return unix.Connect(socket, address)
	} else if errors.Is(err, unix.EBADF) {
		return err
	}
	flags := number(c.describe(fd), "flags", 8)
	if socket, err = newSocket(family, flags); err != nil {
		return err
	}
	defer unix.Close(socket)
	_ = unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) // Most clients ask for it, and it harms none.
	outcome := unix.Connect(socket, address)
	if outcome == nil || errors.Is(outcome, unix.EINPROGRESS) {
		if _, err := c.give(socket, fd, flags); err != nil {
			return err
		}
	}
	return outcome
}

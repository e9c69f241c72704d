//go:build linux || darwin

package boot

import (
	"os"
	"syscall"
)

// SocketPair returns two connected sockets that no child inherits unasked.
func SocketPair() (a, b *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "line"), os.NewFile(uintptr(pair[1]), "line"), nil
}

// Descriptor returns the one that a control message carries, or -1.
func Descriptor(control []byte) int {
	if messages, _ := syscall.ParseSocketControlMessage(control); len(messages) > 0 {
		if fds, _ := syscall.ParseUnixRights(&messages[0]); len(fds) > 0 {
			return fds[0]
		}
	}
	return -1
}

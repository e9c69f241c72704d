package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/sandbox/boot"
)

func socketsParent(spec Spec) string { return spec.State }

// byDescriptor names an open file in few enough bytes for a socket's address, however deep it lies.
func byDescriptor(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }

// shortSocketDir gives cmd the socket folder as a descriptor, and returns the name that it has by that.
func (p *process) shortSocketDir(cmd *exec.Cmd) string {
	cmd.ExtraFiles = []*os.File{p.sockets}
	return fmt.Sprint("/proc/self/fd/", boot.SocketsFD)
}

func (p *process) Dial(ctx context.Context, name string) (net.Conn, error) {
	// The process could have left a link to one of the host's sockets.
	socket, err := os.OpenFile(p.sockets.Name()+"/"+name, unix.O_PATH|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	if info, err := socket.Stat(); err != nil || info.Mode().Type() != os.ModeSocket {
		return nil, errors.Join(err, fmt.Errorf("%s is not a socket", name))
	}
	return new(net.Dialer).DialContext(ctx, "unix", byDescriptor(socket))
}

func (p *process) Listen(name string) (net.Listener, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: byDescriptor(p.sockets) + "/" + name})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // By then the descriptor may name another folder.
	return listener, nil
}

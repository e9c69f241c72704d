package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

// socketsParent is short enough for a socket's address, which the state folder may not be.
func socketsParent(Spec) string { return "/private/tmp" }

func (p *process) shortSocketDir(*exec.Cmd) string { return p.sockets.Name() }

func (p *process) Dial(ctx context.Context, name string) (net.Conn, error) {
	// The process could have left a link to one of the host's sockets.
	path := filepath.Join(p.sockets.Name(), name)
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != os.ModeSocket {
		return nil, errors.Join(err, fmt.Errorf("%s is not a socket", name))
	}
	return new(net.Dialer).DialContext(ctx, "unix", path)
}

func (p *process) Listen(name string) (net.Listener, error) {
	return net.Listen("unix", filepath.Join(p.sockets.Name(), name))
}

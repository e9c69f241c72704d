// Package sandbox turns permissions and a command into a confined process.
package sandbox

import (
	"context"
	"io"
	"net"

	"github.com/skep-agent/skep/host/policy"
)

// SocketDir is where a confined process makes and finds its sockets.
const SocketDir = "/run/skep"

// A Spec is what to run, and what it may reach.
type Spec struct {
	Permissions policy.Permissions
	Command     []string
	// Env is added to the permissions' own.
	Env []string
	// State is a folder for the runner to keep the private home and temp in.
	// A later process with the same one finds them as they were left.
	State string
}

// A Runner is one way to confine a process. It never starts one unconfined.
type Runner interface {
	Name() string
	Start(Spec) (Process, error)
	// Diagnose returns the reason, if what a process wrote to stderr before it
	// died shows that the runner can't work on this machine.
	Diagnose(stderr string) error
}

// A Process is a confined command and all its descendants. None outlives the host.
type Process interface {
	Stdout() io.ReadCloser
	Stderr() io.ReadCloser
	// Dial connects to a socket that the process made in [SocketDir].
	Dial(ctx context.Context, name string) (net.Conn, error)
	// Listen makes a socket in [SocketDir] for the process to connect to.
	Listen(name string) (net.Listener, error)
	// Kill ends the process and its descendants, without waiting.
	Kill()
	// Wait returns once they have all ended. Call it once, having read both outputs to their end.
	Wait() error
}

// Package sandbox turns permissions and a command into a confined process.
package sandbox

import (
	"context"
	"io"
	"net"
	"os"

	"github.com/skep-agent/skep/host/policy"
)

// A Spec is what to run, and what it may reach.
type Spec struct {
	Permissions policy.Permissions
	Command     []string
	// Env returns what to add to the permissions' own, given the folder in which the process makes and finds its sockets.
	Env func(socketDir string) []string
	// CommandEnv is for the command alone, and wins over the rest. The programs that confine it don't
	// get it, since a variable can make a program load code.
	CommandEnv []string
	// Stdin, if set, is the command's. The caller closes it once that has started.
	Stdin *os.File
	// State is a folder for the runner to keep the private home and temp in.
	// A later process with the same one finds them as they were left.
	State string
	// Caches is a folder for it to keep the project's caches in.
	Caches string
	// Network is the way out for a process that has AnyProgram. It may be nil.
	Network Network
}

// A Network carries a process's connections out. Each method serves until the runner closes the listener.
type Network interface {
	// ServeProxy is the HTTP proxy that the process's variables name.
	ServeProxy(net.Listener)
	// ServePort carries connections to a port of the host's loopback.
	ServePort(port int, listener net.Listener)
}

// A Runner is one way to confine a process.
type Runner interface {
	Name() string
	Start(Spec) (Process, error)
	// Diagnose returns the reason, if what a process wrote to stderr before it
	// died shows that the runner can't work on this machine.
	Diagnose(stderr string) error
	// Gaps are what it can't hold or allow on this machine.
	Gaps() []Gap
}

// A Gap is a way in which a runner falls short of the permissions.
type Gap struct {
	Boundary Boundary
	// Text says what then happens, for the permission map.
	Text string
}

// A Boundary is something that a runner should hold or allow.
type Boundary string

// The boundaries at which runners differ.
const (
	// PrivateFiles is hiding a file in a folder that can be read. Without it, Skep asks before it starts a tool.
	PrivateFiles Boundary = "private files"
	// ProtectedFiles is keeping a file read-only in a folder that can be written.
	ProtectedFiles Boundary = "protected files"
	// Metadata is hiding the names, sizes and modes of files outside, and keeping them from change.
	Metadata Boundary = "file metadata"
	// Processes is hiding other processes, and Signals keeping signals from them.
	Processes Boundary = "other processes"
	Signals   Boundary = "signals"
	// Loopback is a loopback of the process's own to listen on.
	Loopback Boundary = "loopback"
	// Terminals is opening a pty by its name.
	Terminals Boundary = "terminals"
	// Ports is holding a granted port to this machine, and the proxy to the process.
	Ports Boundary = "granted ports"
	// Sockets is Unix sockets of the process's own, and granted ones.
	Sockets Boundary = "unix sockets"
	// SharedFolders is a /tmp and a /dev/shm of the process's own.
	SharedFolders Boundary = "/tmp and /dev/shm"
	// SharedCaches is reusing the user's package caches.
	SharedCaches Boundary = "shared caches"
	// Runaways is the limits on processes and memory.
	Runaways Boundary = "limits"
	// Everything is for a process that isn't confined at all.
	Everything Boundary = "everything"
)

// A Process is a confined command and all its descendants. None outlives the host.
type Process interface {
	Stdout() io.ReadCloser
	Stderr() io.ReadCloser
	// Dial connects to a socket that the process made in its socket folder.
	Dial(ctx context.Context, name string) (net.Conn, error)
	// Listen makes a socket there for the process to connect to.
	Listen(name string) (net.Listener, error)

	// Update holds the running process to new permissions, and to the same ones where
	// a guarded file has been replaced. It returns false if that takes a new process.
	Update(policy.Permissions) bool
	// Busy reports whether the command has descendants.
	Busy() bool
	// Ports lists the TCP ports that they listen on, and DialPort connects to one.
	Ports() []int
	DialPort(ctx context.Context, port int) (net.Conn, error)

	// Kill ends the process and its descendants, without waiting.
	Kill()
	// Wait returns once they have all ended. Call it once, having read both outputs to their end.
	// If a limit ended them, the error is a [*pb.Error] that names the setting.
	Wait() error
}

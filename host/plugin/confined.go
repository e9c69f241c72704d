package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path"

	"github.com/skep-agent/skep/host/sandbox"
)

// confined is go-plugin's runner for a process in a sandbox.
type confined struct {
	ctx    context.Context // its end kills the process
	runner sandbox.Runner
	spec   sandbox.Spec
	name   string

	console *console
	stderr  firstWords

	process           sandbox.Process // nil if it never started
	socketDir, socket string
	exited            chan struct{} // closed once exit is set
	exit              error
}

func (c *confined) Start(context.Context) (err error) {
	if c.process, err = c.runner.Start(c.spec); err == nil {
		context.AfterFunc(c.ctx, c.process.Kill)
	}
	return err
}

func (c *confined) Wait(context.Context) error {
	defer close(c.exited)
	c.exit = c.process.Wait()
	return c.exit
}

func (c *confined) Kill(context.Context) error {
	c.process.Kill()
	return nil
}

// ID is empty until there is a process, which tells go-plugin that there is nothing to kill.
func (c *confined) ID() string {
	if c.process == nil {
		return ""
	}
	return c.name
}

func (c *confined) Name() string                    { return c.name }
func (c *confined) Stdout() io.ReadCloser           { return c.console.stdout(c.process.Stdout()) }
func (c *confined) Stderr() io.ReadCloser           { return c.console.stderr(c.process.Stderr(), &c.stderr) }
func (c *confined) Diagnose(context.Context) string { return "" }

// PluginToHost takes the address from the handshake. Any other than a socket of
// the plugin's own would have the host connect to something on its behalf.
func (c *confined) PluginToHost(network, address string) (string, string, error) {
	if network != "unix" || path.Dir(address) != c.socketDir {
		return "", "", fmt.Errorf("it offered %s address %q, and not a socket in %s", network, address, c.socketDir)
	}
	c.socket = path.Base(address)
	return network, address, nil
}

func (c *confined) HostToPlugin(string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}

func (c *confined) dial(ctx context.Context, _ string) (net.Conn, error) {
	return c.process.Dial(ctx, c.socket)
}

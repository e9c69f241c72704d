package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Start implements [Runner].
func (b Bubblewrap) Start(spec Spec) (_ Process, err error) {
	program, err := b.Program()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(spec.State, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(spec.State, "sockets")
	if err != nil {
		return nil, err
	}
	p := new(process)
	if p.sockets, err = os.Open(dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.release()
		}
	}()
	args, err := b.arguments(spec, dir)
	if err != nil {
		return nil, err
	}
	lifeline, held, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer lifeline.Close()
	p.lifeline = held

	p.cmd = exec.Command(program, args...)
	p.cmd.Dir = "/"
	p.cmd.Env = slices.Concat(spec.Permissions.Env, spec.Env, []string{"HOME=" + spec.Permissions.Home})
	p.cmd.ExtraFiles = []*os.File{lifeline}
	// With no terminal, the process can't type into the user's, and Ctrl-C reaches the host alone.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if p.stdout, err = p.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if p.stderr, err = p.cmd.StderrPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	return p, nil
}

// A process is a sandbox whose process 1 is skep-init.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr io.ReadCloser
	// lifeline is the write end of a pipe. Init exits when it closes, however the host dies.
	lifeline *os.File
	sockets  *os.File
}

func (p *process) Stdout() io.ReadCloser { return p.stdout }
func (p *process) Stderr() io.ReadCloser { return p.stderr }
func (p *process) Kill()                 { _ = p.lifeline.Close() }

func (p *process) Wait() error {
	defer p.release()
	return p.cmd.Wait()
}

func (p *process) release() {
	p.Kill()
	_ = p.sockets.Close()
	_ = os.RemoveAll(p.sockets.Name())
}

// byDescriptor names an open file in few enough bytes for a socket's address, however deep it lies.
func byDescriptor(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }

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

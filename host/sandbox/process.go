//go:build linux || darwin

package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox/boot"
	"github.com/skep-agent/skep/sdk/pb"
)

// A process is a tree under skep-init. As it is, it shares the host's network.
type process struct {
	permissions    policy.Permissions
	cmd            *exec.Cmd
	stdout, stderr io.ReadCloser
	sockets        *os.File
	// stdin and env are the command's own.
	stdin *os.File
	env   []string

	asking sync.Mutex
	// line is the host's end. Init exits when it closes, however the host dies.
	line *net.UnixConn

	closing sync.Mutex
	closers []io.Closer // nil once released
}

// start makes a process with its socket folder for launch to complete, and releases it if that fails.
func start(spec Spec, launch func(*process) (Process, error)) (Process, error) {
	if err := os.MkdirAll(spec.State, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(socketsParent(spec), "s")
	if err != nil {
		return nil, err
	}
	sockets, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	base := &process{permissions: spec.Permissions, sockets: sockets, stdin: spec.Stdin, env: spec.CommandEnv, closers: []io.Closer{sockets}}
	p, err := launch(base)
	if err != nil {
		base.release()
		return nil, err
	}
	return p, nil
}

// launch starts cmd, which is skep-init or leads to it, and gives that its config.
func (p *process) launch(cmd *exec.Cmd, config boot.Config) error {
	line, theirs, err := newLine()
	if err != nil {
		return err
	}
	p.line, p.cmd = line, cmd
	p.own(line)
	cmd.ExtraFiles = append([]*os.File{theirs}, cmd.ExtraFiles...)
	if config.Env = p.env; p.stdin != nil {
		cmd.Stdin = p.stdin
	}
	// With no terminal, the process can't type into the user's, and Ctrl-C reaches the host alone.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if p.stdout, err = cmd.StdoutPipe(); err == nil {
		if p.stderr, err = cmd.StderrPipe(); err == nil {
			err = cmd.Start()
		}
	}
	_ = theirs.Close()
	if err == nil {
		config.Processes, config.MemoryMB = p.permissions.Limits.Processes, p.permissions.Limits.MemoryMB
		_ = json.NewEncoder(line).Encode(config) // If it has died already, it says why on stderr.
	}
	return err
}

func newLine() (ours *net.UnixConn, theirs *os.File, err error) {
	near, theirs, err := boot.SocketPair()
	if err != nil {
		return nil, nil, err
	}
	defer near.Close()
	conn, err := net.FileConn(near)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}

// own has c closed when the process ends.
func (p *process) own(c io.Closer) {
	p.closing.Lock()
	defer p.closing.Unlock()
	if p.closers == nil {
		_ = c.Close()
	} else {
		p.closers = append(p.closers, c)
	}
}

func (p *process) release() {
	p.closing.Lock()
	defer p.closing.Unlock()
	for _, c := range p.closers {
		_ = c.Close()
	}
	p.closers = nil
	_ = os.RemoveAll(p.sockets.Name())
}

// ask returns init's answer, and the descriptor that came with it, or -1.
func (p *process) ask(request boot.Request) (answer boot.Answer, fd int, err error) {
	p.asking.Lock()
	defer p.asking.Unlock()
	defer time.AfterFunc(30*time.Second, p.Kill).Stop() // An init that doesn't answer can't be relied on.
	if err := json.NewEncoder(p.line).Encode(request); err != nil {
		return answer, -1, err
	}
	var message []byte
	part, control := make([]byte, 4096), make([]byte, unix.CmsgSpace(4))
	for fd = -1; !bytes.HasSuffix(message, []byte("\n")); {
		n, controlSize, _, _, err := p.line.ReadMsgUnix(part, control)
		if err != nil {
			return answer, -1, err
		}
		message, fd = append(message, part[:n]...), max(fd, boot.Descriptor(control[:controlSize]))
	}
	if err = json.Unmarshal(message, &answer); answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer, fd, err
}

func (p *process) Stdout() io.ReadCloser { return p.stdout }
func (p *process) Stderr() io.ReadCloser { return p.stderr }
func (p *process) Kill()                 { _ = p.line.Close() }

func (p *process) Ports() []int {
	answer, _, _ := p.ask(boot.Request{Survey: true})
	return answer.Ports
}

func (p *process) Busy() bool {
	answer, _, _ := p.ask(boot.Request{Survey: true})
	return answer.Busy
}

// DialPort takes no port but the process's own, as the others on this loopback are the host's.
func (p *process) DialPort(ctx context.Context, port int) (conn net.Conn, err error) {
	if !slices.Contains(p.Ports(), port) {
		return nil, fmt.Errorf("no command listens on port %d", port)
	}
	for _, host := range []string{"127.0.0.1:", "[::1]:"} {
		if conn, err = new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprint(host, port)); err == nil {
			break
		}
	}
	return conn, err
}

func (p *process) Wait() error {
	defer p.release()
	err := p.cmd.Wait()
	limits, fix := p.permissions.Limits, "If the work needs more, the user can raise limits.%s in their settings.json."
	ended := "All commands were ended: they"
	if !p.permissions.AnyProgram {
		ended = "The plugin was ended: it"
	}
	switch code := p.cmd.ProcessState.ExitCode(); {
	case code == boot.ExitProcesses && limits.Processes > 0:
		return pb.Setupf("%s had more than %d processes.", ended, limits.Processes).WithFix(fix, "processes")
	case code == boot.ExitMemory && limits.MemoryMB > 0:
		return pb.Setupf("%s used more than %d MB of memory.", ended, limits.MemoryMB).WithFix(fix, "memoryMB")
	}
	return err
}

package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox/boot"
	"github.com/skep-agent/skep/sdk/pb"
)

// A process is a tree under skep-init. As it is, it shares the host's network and can't be updated.
type process struct {
	permissions    policy.Permissions
	cmd            *exec.Cmd
	stdout, stderr io.ReadCloser
	sockets        *os.File

	asking sync.Mutex
	// line is the host's end. Init exits when it closes, however the host dies.
	line *net.UnixConn

	closing sync.Mutex
	closers []io.Closer // nil once released
}

// newProcess makes the process's socket folder. The caller then launches or releases it.
func newProcess(spec Spec) (*process, error) {
	if err := os.MkdirAll(spec.State, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(spec.State, "s")
	if err != nil {
		return nil, err
	}
	sockets, err := os.Open(dir)
	return &process{permissions: spec.Permissions, sockets: sockets, closers: []io.Closer{sockets}}, err
}

// launch starts cmd, which is skep-init or leads to it, and gives that its config.
func (p *process) launch(cmd *exec.Cmd, config boot.Config) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "line"), os.NewFile(uintptr(pair[1]), "line")
	defer ours.Close()
	defer theirs.Close()
	line, err := net.FileConn(ours)
	if err != nil {
		return err
	}
	p.line, p.cmd = line.(*net.UnixConn), cmd
	p.own(line)
	config.Processes, config.MemoryMB = p.permissions.Limits.Processes, p.permissions.Limits.MemoryMB
	if err := json.NewEncoder(line).Encode(config); err != nil {
		return err
	}

	cmd.ExtraFiles = append([]*os.File{theirs}, cmd.ExtraFiles...)
	// With no terminal, the process can't type into the user's, and Ctrl-C reaches the host alone.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if p.stdout, err = cmd.StdoutPipe(); err != nil {
		return err
	}
	if p.stderr, err = cmd.StderrPipe(); err != nil {
		return err
	}
	return cmd.Start()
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
	message, control := make([]byte, boot.MaxMessage), make([]byte, unix.CmsgSpace(4))
	n, controlSize, _, _, err := p.line.ReadMsgUnix(message, control)
	if err != nil {
		return answer, -1, err
	}
	fd = -1
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) > 0 {
			fd = fds[0]
		}
	}
	if err = json.Unmarshal(message[:n], &answer); answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer, fd, err
}

func (p *process) Stdout() io.ReadCloser { return p.stdout }
func (p *process) Stderr() io.ReadCloser { return p.stderr }
func (p *process) Kill()                 { _ = p.line.Close() }
func (p *process) Ports() []int          { return nil }

func (p *process) Update(next policy.Permissions) bool { return reflect.DeepEqual(p.permissions, next) }

func (p *process) Busy() bool {
	answer, _, _ := p.ask(boot.Request{Survey: true})
	return answer.Busy
}

func (p *process) DialPort(ctx context.Context, port int) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprint("localhost:", port))
}

func (p *process) Wait() error {
	defer p.release()
	err := p.cmd.Wait()
	limits, fix := p.permissions.Limits, "If the work needs more, the user can raise limits.%s in their settings.json."
	switch code := p.cmd.ProcessState.ExitCode(); {
	case code == boot.ExitProcesses && limits.Processes > 0:
		return pb.Setupf("All commands were ended: they had more than %d processes.", limits.Processes).WithFix(fix, "processes")
	case code == boot.ExitMemory && limits.MemoryMB > 0:
		return pb.Setupf("All commands were ended: they used more than %d MB of memory.", limits.MemoryMB).WithFix(fix, "memoryMB")
	}
	return err
}

// byDescriptor names an open file in few enough bytes for a socket's address, however deep it lies.
func byDescriptor(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }

// shortSocketDir gives cmd the socket folder as a descriptor, and returns the name that it has by that.
func (p *process) shortSocketDir(cmd *exec.Cmd) string {
	cmd.ExtraFiles = append(cmd.ExtraFiles, p.sockets)
	return fmt.Sprint("/proc/self/fd/", boot.LineFD+len(cmd.ExtraFiles))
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

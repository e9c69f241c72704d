package terminal

import (
	"context"
	"crypto/rand"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/setsid"
)

// grace is the time between SIGHUP and SIGKILL, in which a shell saves its history and an editor its swap file.
const grace = time.Second

// A Size is a terminal's, in characters.
type Size struct{ columns, rows uint16 }

// NewSize refuses a size that no pty can have.
func NewSize(columns, rows uint32) (Size, error) {
	if min(columns, rows) == 0 || max(columns, rows) > math.MaxUint16 {
		return Size{}, pb.BadRequestf("A terminal can't have %d columns and %d rows.", columns, rows)
	}
	return Size{uint16(columns), uint16(rows)}, nil
}

// A Terminal is one run of a shell, and what it printed.
type Terminal struct {
	ID, Shell string
	*scrollback

	pty    *os.File
	hangUp context.CancelFunc
	done   chan struct{}
}

func start(dir, shell string, env []string, size Size) (*Terminal, error) {
	master, tty, err := openPty()
	if err != nil {
		return nil, err
	}
	defer tty.Close()
	ctx, hangUp := context.WithCancel(context.Background())
	t := &Terminal{ID: rand.Text(), Shell: shell, scrollback: newScrollback(), pty: master, hangUp: hangUp, done: make(chan struct{})}
	t.Resize(size)

	cmd := exec.CommandContext(ctx, shell)
	cmd.Args[0] = "-" + filepath.Base(shell) // Every shell takes this to mean a login.
	cmd.Dir, cmd.Env = dir, slices.Concat(env, []string{"PWD=" + dir, "TERM=xterm-256color", "COLORTERM=truecolor"})
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	cmd.Cancel, cmd.WaitDelay = master.Close, grace
	if err := cmd.Start(); err != nil {
		hangUp()
		master.Close()
		return nil, err
	}
	go t.run(cmd)
	return t, nil
}

// openPty returns a master whose Close ends a Read or a Write. That of package pty blocks.
func openPty() (master, tty *os.File, err error) {
	blocking, tty, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		tty.Close()
		return nil, nil, err
	}
	_ = unix.SetNonblock(fd, true) // It is open.
	return os.NewFile(uintptr(fd), blocking.Name()), tty, nil
}

// run keeps the output until the shell ends, and then ends what it left.
func (t *Terminal) run(cmd *exec.Cmd) {
	defer close(t.done)
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(t.scrollback, t.pty) // A pty ends with an error.
	}()
	_ = cmd.Wait() // The status says it all.
	t.hurry()
	endSession(cmd.Process.Pid)
	select {
	case <-copied:
	case <-time.After(grace): // A daemon has left the session, and holds the pty.
	}
	t.pty.Close()
	<-copied

	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	code := status.ExitStatus()
	if status.Signaled() {
		code = 128 + int(status.Signal())
	}
	t.finish(int32(code))
}

func endSession(session int) {
	for _, signal := range []syscall.Signal{unix.SIGHUP, unix.SIGKILL} {
		setsid.Signal(session, signal)
		for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if !setsid.Alive(session) {
				return
			}
		}
	}
}

// Running reports whether the shell has yet to end.
func (t *Terminal) Running() bool {
	select {
	case <-t.done:
		return false
	default:
		return true
	}
}

// Type waits until the pty has taken the keys. A shell that has ended drops them.
func (t *Terminal) Type(keys []byte) { _, _ = t.pty.Write(keys) }

// Resize tells the programs of a new size.
func (t *Terminal) Resize(size Size) {
	// pty.Setsize would make the master block.
	if raw, err := t.pty.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: size.columns, Row: size.rows})
		})
	}
}

func (t *Terminal) close() {
	t.hurry()
	t.hangUp()
	<-t.done
}

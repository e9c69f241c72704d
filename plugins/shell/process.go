package shell

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// grace is the time between SIGTERM and SIGKILL, in which git, say, removes its locks.
	grace = 500 * time.Millisecond
	// maxPipe is the most that an ordinary process can make a pipe hold.
	maxPipe = 1 << 20
)

// An ending is how a command ended.
type ending struct {
	status    syscall.WaitStatus
	cancelled bool
}

// run runs cmd in a session of its own, and copies its stdout and stderr to out.
// Jobs that it leaves behind live on, unless its context ended it.
func run(cmd *exec.Cmd, out io.Writer) (ending, error) {
	// One pipe keeps the two streams in order. It isn't exec's, because Wait would wait for the jobs.
	r, w, err := os.Pipe()
	if err != nil {
		return ending{}, err
	}
	var end ending
	cmd.Stdout, cmd.Stderr = w, w
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = grace
	cmd.Cancel = func() error {
		end.cancelled = true
		signalSession(cmd.Process.Pid, unix.SIGTERM)
		return nil
	}
	err = cmd.Start()
	w.Close()
	if err != nil {
		r.Close()
		return ending{}, err
	}

	exited := make(chan error)
	go func() {
		err := cmd.Wait()
		deadline := time.Now()
		if end.cancelled {
			deadline = deadline.Add(grace) // Bash dies at once, but its children may be tidying up.
		}
		_ = r.SetReadDeadline(deadline) // A pipe always supports one.
		exited <- err
	}()
	_, unfinished := io.Copy(out, r)
	err = <-exited
	if end.cancelled {
		signalSession(cmd.Process.Pid, unix.SIGKILL)
	}
	if unfinished != nil {
		release(r, out)
	} else {
		r.Close()
	}
	if cmd.ProcessState == nil {
		return ending{}, err
	}
	end.status = cmd.ProcessState.Sys().(syscall.WaitStatus)
	return end, nil
}

// release copies what the pipe holds now to out. It then discards whatever
// jobs write to it, since closing it would kill them with SIGPIPE.
func release(pipe *os.File, out io.Writer) {
	_ = pipe.SetReadDeadline(time.Time{})
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = io.CopyN(out, available(fd), maxPipe) })
	}
	go func() {
		defer pipe.Close()
		_, _ = io.Copy(io.Discard, pipe)
	}()
}

// available reads a non-blocking descriptor, and ends where a read would wait.
type available int

func (fd available) Read(data []byte) (int, error) {
	if n, _ := unix.Read(int(fd), data); n > 0 {
		return n, nil
	}
	return 0, io.EOF
}

// signalSession signals every process group in a session.
// The leader's alone isn't enough: timeout(1) and `set -m` start their own.
func signalSession(session int, signal syscall.Signal) {
	_ = unix.Kill(-session, signal) // It may be empty by now, as may the others.
	signalled := map[int]bool{session: true}
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if id, err := unix.Getsid(pid); err != nil || id != session {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && !signalled[group] {
			signalled[group] = true
			_ = unix.Kill(-group, signal)
		}
	}
}

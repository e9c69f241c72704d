//go:build linux

// Command skep-init is process 1 of every sandbox. It runs the command in its
// arguments, reaps orphans, and exits when the command does or when the host's
// pipe, file descriptor 3, closes. The kernel then ends all that is left.
package main

import (
	"os"
	"os/signal"
	"syscall"
)

const lifeline = 3

func main() {
	// Nothing in the sandbox may trace this process, reopen its pipe, or signal it to death.
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0); errno != 0 {
		fail(errno)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	syscall.CloseOnExec(lifeline)

	child, err := syscall.ForkExec(os.Args[1], os.Args[1:], &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		fail(&os.PathError{Op: "run", Path: os.Args[1], Err: err})
	}
	go func() {
		_, _ = os.NewFile(lifeline, "lifeline").Read(make([]byte, 1))
		os.Exit(0)
	}()
	for {
		var status syscall.WaitStatus
		if pid, _ := syscall.Wait4(-1, &status, 0, nil); pid != child {
			continue
		}
		if status.Signaled() {
			os.Exit(128 + int(status.Signal()))
		}
		os.Exit(status.ExitStatus())
	}
}

func fail(err error) {
	_, _ = os.Stderr.WriteString("skep-init: " + err.Error() + "\n")
	os.Exit(127)
}

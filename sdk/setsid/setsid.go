// Package setsid finds and signals the processes of a Unix session, which is named by its leader's process id.
package setsid

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Alive reports whether a process runs in the session.
func Alive(session int) bool { return len(groups(session)) > 0 }

// Signal signals the whole session. The leader's group isn't enough: timeout(1) and job control start their own.
func Signal(session int, signal syscall.Signal) {
	all := groups(session)
	// The leader goes first, or a shell would see its child end, and start the next command.
	if all[session] {
		_ = unix.Kill(-session, signal)
		delete(all, session)
	}
	for group := range all {
		_ = unix.Kill(-group, signal) // It may be empty by now.
	}
}

// groups returns the process groups that are running in the session. With no /proc it knows only the leader's.
func groups(session int) map[int]bool {
	groups := map[int]bool{}
	processes, _ := os.ReadDir("/proc")
	if len(processes) == 0 && unix.Kill(-session, 0) == nil {
		groups[session] = true
	}
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if id, err := unix.Getsid(pid); err != nil || id != session {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && !groups[group] && !isZombie(process.Name()) {
			groups[group] = true
		}
	}
	return groups
}

func isZombie(pid string) bool {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}

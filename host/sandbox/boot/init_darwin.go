package boot

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A sandbox is what init has started. Seatbelt is put on by the command, which is sandbox-exec.
type sandbox struct{ command int }

var childAttributes syscall.SysProcAttr

func prepare() error { return nil }

func start(config Config) (*sandbox, error) {
	command, err := spawn(config.Command[0], config.Command)
	return &sandbox{command}, err
}

func (*sandbox) serve(Request) (socket int, err error) { return -1, nil }

func ownPorts() []int { return nil }

// overMemory is never so: reading what a process uses takes a C library.
func overMemory(Config, []int) bool { return false }

// descendants returns the processes in init's session, and theirs. No process can
// adopt orphans here, so one that leaves the session and loses its parent is missed.
func descendants(int) []int {
	const zombie = 5
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	children, self := map[int][]int{}, os.Getpid()
	for i := range all {
		pid, parent := int(all[i].Proc.P_pid), int(all[i].Eproc.Ppid)
		if pid <= 1 || pid == self || all[i].Proc.P_stat == zombie {
			continue
		}
		if session, _ := unix.Getsid(pid); session == self {
			parent = self
		}
		children[parent] = append(children[parent], pid)
	}
	pids := children[self]
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

package boot

import (
	"errors"
	"math"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A sandbox is what init has started.
type sandbox struct {
	command int
	// noMounts is why init can't mount, if it can't.
	noMounts error
	broker   *broker // nil except under Landlock
}

// In a session of its own, the command shares no process group with init.
var childAttributes = syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}

func prepare() error {
	// Whatever else the host was left holding by its own parent goes no further.
	_ = unix.CloseRange(RulesetFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	if os.Args[0] == confineName {
		return confine(os.Args[1], os.Args[2:])
	}
	// Nothing in the sandbox may trace this process or take its line, and its orphans come here.
	return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func start(config Config) (s *sandbox, err error) {
	s = &sandbox{noMounts: errors.ErrUnsupported}
	if config.Mounts != nil {
		if s.noMounts = unix.Unshare(unix.CLONE_NEWNS); s.noMounts == nil {
			for _, m := range config.Mounts {
				_ = m.apply()
			}
		}
		if err := withholdCapabilities(); err != nil {
			return nil, err
		}
	}
	if config.Namespaces {
		if _, err := install(commonRules(), 0); err != nil {
			return nil, err
		}
	}
	if config.Landlock != nil {
		s.command, s.broker, err = spawnConfined(*config.Landlock, config.Command)
	} else {
		s.command, err = spawn(config.Command[0], config.Command)
	}
	if err == nil && config.MemoryMB > 0 {
		// If memory runs out between two looks, the kernel picks from the sandbox first.
		_ = os.WriteFile(procFile(s.command, "oom_score_adj"), []byte("500"), 0)
	}
	return s, err
}

// withholdCapabilities keeps init's from the programs that it runs.
func withholdCapabilities() error {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	err := unix.Capget(&header, &sets[0])
	if err != nil || sets[0].Effective == 0 {
		return err
	}
	// Root gains its bounding set at exec, and anyone their inheritable and ambient sets.
	for capability := uintptr(0); err == nil; capability++ {
		err = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
	}
	if !errors.Is(err, unix.EINVAL) { // It ends at the first that this kernel doesn't know.
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return unix.Capset(&header, &sets[0])
}

// serve returns the socket that was asked for, or -1.
func (s *sandbox) serve(request Request) (socket int, err error) {
	for _, m := range request.Mounts {
		if s.noMounts != nil {
			return -1, s.noMounts
		}
		if err := m.apply(); err != nil {
			return -1, err
		}
	}
	if request.Routes != nil && s.broker != nil {
		s.broker.routes.Store(&request.Routes)
	}
	if request.Socket != 0 {
		return unix.Socket(request.Socket, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	}
	return -1, nil
}

package boot

import (
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Main is init. It never returns.
func Main() {
	// Nothing in the sandbox may trace this process, take its line, or signal it to death.
	check(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	check(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	unix.CloseOnExec(LineFD)

	var config Config
	line := json.NewDecoder(os.NewFile(LineFD, "line"))
	check(line.Decode(&config))

	// A mount namespace and capabilities belong to a thread. This one keeps both, to serve requests.
	runtime.LockOSThread()
	canMount := errors.ErrUnsupported
	if config.Mounts != nil {
		if canMount = unix.Unshare(unix.CLONE_NEWNS); canMount == nil {
			for _, m := range config.Mounts {
				_ = m.apply()
			}
		}
	}
	child, err := start(config)
	check(err)
	go reap(child)
	if config.Processes > 0 || config.MemoryMB > 0 {
		go watch(config)
	}
	for {
		var request Request
		if line.Decode(&request) != nil {
			exit(0)
		}
		answer(request, canMount)
	}
}

// start runs the command with no capabilities, and no way to gain any.
func start(config Config) (pid int, err error) {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return 0, err
	}
	if config.Mounts != nil && sets[0].Effective != 0 {
		// Root gains its bounding set at exec, and anyone their inheritable and ambient sets.
		for capability := uintptr(0); err == nil; capability++ {
			err = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		}
		if !errors.Is(err, unix.EINVAL) { // It ends at the first that this kernel doesn't know.
			return 0, err
		}
		sets[0].Inheritable, sets[1].Inheritable = 0, 0
		if err := unix.Capset(&header, &sets[0]); err != nil {
			return 0, err
		}
	}
	if config.Processes > 0 {
		// If memory runs out between two looks, the kernel picks from the sandbox first.
		defer func() { _ = os.WriteFile(procFile(pid, "oom_score_adj"), []byte("500"), 0) }()
	}
	pid, err = syscall.ForkExec(config.Command[0], config.Command, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		return 0, &os.PathError{Op: "run", Path: config.Command[0], Err: err}
	}
	return pid, nil
}

func reap(child int) {
	for {
		var status unix.WaitStatus
		if pid, _ := unix.Wait4(-1, &status, 0, nil); pid != child {
			continue
		}
		if status.Signaled() {
			exit(128 + int(status.Signal()))
		}
		exit(status.ExitStatus())
	}
}

func answer(request Request, canMount error) {
	var a Answer
	var rights []byte
	var err error
	for _, m := range request.Mounts {
		if err = canMount; err == nil {
			err = m.apply()
		}
		if err != nil {
			break
		}
	}
	if request.Socket != 0 {
		var socket int
		if socket, err = unix.Socket(request.Socket, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err == nil {
			defer unix.Close(socket)
			rights = unix.UnixRights(socket)
		}
	}
	if request.Survey {
		a.Busy, a.Ports = len(descendants(2)) > 1, ListeningPorts()
	}
	if err != nil {
		a.Error = err.Error()
	}
	message, _ := json.Marshal(a)
	_ = unix.Sendmsg(LineFD, append(message, '\n'), rights, nil, unix.MSG_NOSIGNAL) // The next read finds a closed line.
}

func check(err error) {
	if err != nil {
		_, _ = os.Stderr.WriteString("skep-init: " + err.Error() + "\n")
		exit(ExitFailed)
	}
}

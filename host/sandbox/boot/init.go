//go:build linux || darwin

package boot

import (
	"encoding/json"
	"math"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Main is init. It never returns.
func Main() {
	// A mount namespace, capabilities and filters belong to a thread. This one keeps them, to serve requests.
	runtime.LockOSThread()
	check(prepare())
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	unix.CloseOnExec(LineFD)

	var config Config
	line := json.NewDecoder(os.NewFile(LineFD, "line"))
	check(line.Decode(&config))
	for _, variable := range config.Env {
		name, value, _ := strings.Cut(variable, "=")
		check(os.Setenv(name, value))
	}
	s, err := start(config)
	check(err)
	go reap(s.command)
	if config.Processes > 0 || config.MemoryMB > 0 {
		go watch(config)
	}
	for {
		var request Request
		if line.Decode(&request) != nil {
			exit(0)
		}
		s.answer(request)
	}
}

// spawn starts a program with init's standard streams, and then the given descriptors.
func spawn(path string, args []string, descriptors ...uintptr) (int, error) {
	pid, err := syscall.ForkExec(path, args, &syscall.ProcAttr{
		Env: os.Environ(), Files: append([]uintptr{0, 1, 2}, descriptors...), Sys: &childAttributes,
	})
	if err != nil {
		return 0, &os.PathError{Op: "run", Path: path, Err: err}
	}
	return pid, nil
}

func (s *sandbox) answer(request Request) {
	var a Answer
	var rights []byte
	socket, err := s.serve(request)
	if err != nil {
		a.Error = err.Error()
	} else if socket >= 0 {
		defer unix.Close(socket)
		rights = unix.UnixRights(socket)
	}
	if request.Survey {
		a.Busy, a.Ports = len(descendants(2)) > 1, ownPorts()
	}
	message, _ := json.Marshal(a)
	_ = unix.Sendmsg(LineFD, append(message, '\n'), rights, nil, 0) // The next read finds a closed line.
}

func reap(command int) {
	for {
		var status unix.WaitStatus
		if pid, _ := unix.Wait4(-1, &status, 0, nil); pid != command {
			continue
		}
		if status.Signaled() {
			exit(128 + int(status.Signal()))
		}
		exit(status.ExitStatus())
	}
}

// watch enforces the limits by looking. Cgroups aren't there for most users, root
// is exempt from RLIMIT_NPROC, and RLIMIT_AS breaks runtimes that reserve address space.
func watch(config Config) {
	most := math.MaxInt
	if config.Processes > 0 {
		most = config.Processes + 1 // The command itself isn't counted.
	}
	for range time.Tick(200 * time.Millisecond) {
		pids := descendants(most)
		if len(pids) > most {
			exit(ExitProcesses)
		}
		if config.MemoryMB > 0 && overMemory(config, pids) {
			exit(ExitMemory)
		}
	}
}

var exiting sync.Mutex

// exit ends every descendant, and then init. For process 1 the kernel does that.
func exit(status int) {
	exiting.Lock() // The first cause is the one reported.
	for os.Getpid() != 1 {
		pids := descendants(math.MaxInt)
		if len(pids) == 0 {
			break
		}
		for _, pid := range pids {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
		for pid := 1; pid > 0; {
			pid, _ = unix.Wait4(-1, nil, unix.WNOHANG, nil)
		}
		time.Sleep(time.Millisecond)
	}
	os.Exit(status)
}

func check(err error) {
	if err != nil {
		_, _ = os.Stderr.WriteString("skep-init: " + err.Error() + "\n")
		exit(ExitFailed)
	}
}

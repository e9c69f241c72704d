package sandbox

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox/boot"
	"github.com/skep-agent/skep/sdk/pb"
)

// Landlock is the runner for Linux without user namespaces. Landlock holds the files. A seccomp
// filter holds the rest, with skep-init outside the sandbox to make its connections for it.
type Landlock struct {
	Init string
	// MaxABI, if set, has it use no more of Landlock than an older kernel has.
	MaxABI int
}

// The versions of Landlock that matter here.
const (
	// oldestABI came with Linux 6.2. Before it, any file could be truncated.
	oldestABI = 3
	signalABI = 6
)

// abi is zero where there is no Landlock.
func (l Landlock) abi() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	} else if l.MaxABI > 0 {
		return min(int(version), l.MaxABI)
	}
	return int(version)
}

// Name implements [Runner].
func (Landlock) Name() string { return "landlock" }

// Probe returns why Landlock can't work on this machine, if it can't.
func (l Landlock) Probe() error {
	if l.abi() < oldestABI {
		return pb.Setupf("Landlock needs Linux 6.2 or later, with Landlock turned on.")
	}
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return pb.Setupf("Landlock needs a /proc that lists the children of a process.")
	}
	// Init reads the address of each connection from the memory of the process that asks.
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if level := strings.TrimSpace(string(scope)); level == "3" || level == "2" && os.Geteuid() != 0 {
		return pb.Setupf("Landlock needs kernel.yama.ptrace_scope to be 0 or 1.")
	}
	return nil
}

// Diagnose implements [Runner].
func (Landlock) Diagnose(stderr string) error {
	line, _, _ := strings.Cut(stderr, "\n")
	if cause, ok := strings.CutPrefix(line, "skep-init: "+boot.CantConfine+": "); ok {
		return pb.Setupf("The Landlock sandbox can't start: %s.", cause).WithFix("`skep doctor` says how to get bubblewrap working instead.")
	}
	return nil
}

// Gaps implements [Runner].
func (l Landlock) Gaps() []Gap {
	gaps := []Gap{
		{PrivateFiles, "private files in the project, such as .env, can be read"},
		{ProtectedFiles, "git's hooks and config, and Skep's settings in the project, can be written"},
		{Metadata, "the names, sizes and times of files outside can be learnt, and the modes, times and extended attributes of your own changed"},
		{Processes, "other processes and their command lines can be seen, though not their memory or variables; debuggers can't attach to anything"},
		{Loopback, "servers listen on this machine's loopback, where they can take a free port and your other programs can reach them; UDP and SO_REUSEPORT don't work"},
		{Ports, "other programs on this machine can use the proxy too"},
		{Sockets, "datagram sockets don't work; a command can take a free abstract name, but can't connect to one; a program that hides its memory, as gpg may, can't connect at all"},
		{Terminals, "a pty works through openpty, but can't be opened by its name in /dev/pts"},
		{SharedFolders, "/tmp, /dev/shm and System V IPC can't be used; programs that heed TMPDIR work"},
		{SharedCaches, "your package caches aren't reused, so a project's first build starts cold"},
	}
	if l.abi() < signalABI {
		gaps = append(gaps, Gap{Signals, "SIGURG, which programs ignore unless they ask for it, can be sent to your other processes; signal-driven I/O doesn't work"})
	}
	return gaps
}

// A landlocked is a process under Landlock.
type landlocked struct {
	*process
	ruleset *ruleset

	mu       sync.Mutex
	forwards forwards
}

// Start implements [Runner].
func (l Landlock) Start(spec Spec) (Process, error) {
	if err := l.Probe(); err != nil {
		return nil, err
	}
	return start(spec, func(base *process) (Process, error) {
		lodging, err := base.lodge(spec)
		if err != nil {
			return nil, err
		}
		p := resolved(spec.Permissions, append(lodging.folders, base.sockets.Name())...)
		p.Files = slices.DeleteFunc(p.Files, isGuard)
		host, _ := os.Executable()
		if err := checkHeld(p, l.Init, host, spec.Command[0]); err != nil {
			return nil, err
		}
		config := &boot.Landlock{Signals: l.abi() >= signalABI, Commands: p.AnyProgram}
		for _, files := range p.Files {
			if files.Access == policy.Write || files.Access == policy.Socket {
				config.Sockets = append(config.Sockets, files.Paths...)
			}
		}
		rules, err := newRuleset(p, config.Signals)
		if err != nil {
			return nil, err
		}
		defer rules.file.Close()

		cmd := exec.Command(l.Init)
		cmd.Dir, cmd.Env = p.Dir, slices.Concat(p.Env, lodging.env, spec.Env(base.shortSocketDir(cmd)))
		if p.AnyProgram {
			cmd.Env = append(proxyVariables(proxyPort), cmd.Env...)
		}
		cmd.ExtraFiles = append(cmd.ExtraFiles, rules.file)
		if err := base.launch(cmd, boot.Config{Command: spec.Command, Landlock: config}); err != nil {
			return nil, err
		}
		locked := &landlocked{process: base, ruleset: rules, forwards: newForwards(spec, base.listenOutside)}
		_ = locked.forward(p.Ports) // If init never answers, the process has died, and says why on stderr.
		return locked, nil
	})
}

// checkHeld refuses permissions that rest on a hole in a writable folder, which Landlock can't make.
func checkHeld(p policy.Permissions, programs ...string) error {
	var writable, kept []string
	for _, files := range p.Files {
		for _, path := range files.Paths {
			switch p.Access(path) {
			case policy.Write:
				writable = append(writable, path)
			case policy.Hidden:
				kept = append(kept, path)
			}
		}
	}
	for _, program := range programs {
		kept = append(kept, realPath(program))
	}
	for _, folder := range writable {
		for _, path := range kept {
			if policy.Within(path, folder) {
				return pb.Setupf("Landlock can't protect %s, since tools may write to %s.", path, folder).
					WithFix("Work in a folder that doesn't hold it, or get bubblewrap working: `skep doctor` says how.")
			}
		}
	}
	return nil
}

// Update implements [Process]. Only the network can change, and there are no guards to put back.
func (l *landlocked) Update(next policy.Permissions) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return sameAtLaunch(l.permissions, next) && l.ruleset.current() && l.forward(next.Ports) == nil
}

func (l *landlocked) forward(ports []int) error {
	before := l.forwards.routes()
	l.forwards.set(ports)
	if routes := l.forwards.routes(); !maps.Equal(before, routes) {
		_, _, err := l.ask(boot.Request{Routes: routes})
		return err
	}
	return nil
}

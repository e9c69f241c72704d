package sandbox

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox/boot"
)

// Skep's own paths in a sandbox.
const (
	socketDir = "/run/skep"
	initPath  = "/run/skep-init"
	maskPath  = "/run/skep-mask"
	layersDir = "/run/skep-caches"
)

var namespaces = []string{"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"}

// Probe returns why bubblewrap can't work on this machine, if it can't.
func (b Bubblewrap) Probe(ctx context.Context) error {
	args := append(slices.Clone(namespaces), "--ro-bind", "/", "/", "--proc", "/proc", "--", b.Program, "--version")
	out, err := exec.CommandContext(ctx, b.Program, args...).CombinedOutput()
	if err == nil {
		return nil
	}
	return cmp.Or(b.Diagnose(string(out)), err)
}

// A wrapped is a process under bubblewrap.
type wrapped struct {
	*process

	mu       sync.Mutex
	guarded  map[boot.Mount]os.FileInfo // the file that each guard was put on
	forwards forwards
}

// Start implements [Runner].
func (b Bubblewrap) Start(spec Spec) (Process, error) {
	return start(spec, func(base *process) (Process, error) { return b.launch(spec, base) })
}

func (b Bubblewrap) launch(spec Spec, base *process) (Process, error) {
	p := spec.Permissions
	w := &wrapped{process: base, guarded: map[boot.Mount]os.FileInfo{}}
	w.forwards = newForwards(spec, w.listenInside)
	w.unguarded(guards(p))
	plan := &plan{mask: filepath.Join(spec.State, "mask")}
	plan.bind("--bind", base.sockets.Name(), socketDir)
	plan.bind("--ro-bind", b.Init, initPath)
	if err := plan.addFiles(spec); err != nil {
		return nil, err
	}
	args := slices.Concat(namespaces, []string{"--as-pid-1", "--chdir", p.Dir, "--cap-drop", "ALL"})
	env := slices.Concat(p.Env, spec.Env(socketDir))
	if p.AnyProgram {
		caches, lock, err := takeCaches(spec)
		if err != nil {
			return nil, err
		}
		base.own(lock)
		if err := plan.addPrivate(spec, caches); err != nil {
			return nil, err
		}
		// These are init's alone, to mount with. It drops them for the command.
		args = append(args, "--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_SETPCAP")
		env = slices.Concat([]string{"HOME=" + p.Home}, proxyVariables(proxyPort), env)
	} else if p.Limits != (policy.Limits{}) {
		plan.make("--proc", "/proc") // Init looks there.
	}

	cmd := exec.Command(b.Program, slices.Concat(args, plan.arguments(), []string{"--", initPath})...)
	cmd.Dir, cmd.Env = "/", env
	cmd.ExtraFiles = []*os.File{nil} // It closes any SocketsFD that the host inherited.
	if err := base.launch(cmd, boot.Config{Command: spec.Command, Mounts: plan.byInit, Namespaces: true}); err != nil {
		return nil, err
	}
	w.forwards.set(p.Ports)
	return w, nil
}

// Update implements [Process]. Init can add guards, and the host listeners. All else is fixed at launch.
func (w *wrapped) Update(next policy.Permissions) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !sameAtLaunch(w.permissions, next) {
		return false
	}
	wanted := guards(next)
	for guard := range w.guarded {
		if !slices.Contains(wanted, guard) {
			if guard.Source != "" && w.stillOn(guard) {
				return false // It can't be taken off.
			}
			delete(w.guarded, guard)
		}
	}
	if missing := w.unguarded(wanted); len(missing) > 0 {
		if _, _, err := w.ask(boot.Request{Mounts: missing}); err != nil {
			for _, guard := range missing {
				delete(w.guarded, guard)
			}
			return false
		}
	}
	w.forwards.set(next.Ports)
	return true
}

// stillOn reports whether the guard holds. A file that is replaced from outside loses its mount.
func (w *wrapped) stillOn(guard boot.Mount) bool {
	info, err := os.Lstat(guard.Target)
	return err == nil && os.SameFile(info, w.guarded[guard])
}

// unguarded returns those of the guards that have to be mounted, and notes the files that they are for.
func (w *wrapped) unguarded(guards []boot.Mount) []boot.Mount {
	return slices.DeleteFunc(guards, func(guard boot.Mount) bool {
		if w.stillOn(guard) {
			return true
		}
		// While the file is open, no later one can get its inode number.
		file, err := os.OpenFile(guard.Target, unix.O_PATH|unix.O_NOFOLLOW, 0)
		if err == nil {
			w.own(file)
			w.guarded[guard], err = file.Stat()
		}
		return err != nil
	})
}

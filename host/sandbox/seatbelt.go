//go:build linux || darwin

package sandbox

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox/boot"
	"github.com/skep-agent/skep/sdk/pb"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Seatbelt is the native runner on macOS. skep-init stays outside, and starts the command through sandbox-exec.
type Seatbelt struct{ Init string }

// Name implements [Runner].
func (Seatbelt) Name() string { return "seatbelt" }

// Diagnose implements [Runner].
func (Seatbelt) Diagnose(stderr string) error {
	line, _, _ := strings.Cut(stderr, "\n")
	if cause, ok := strings.CutPrefix(line, "sandbox-exec: "); ok {
		return pb.Setupf("Seatbelt can't start: %s.", cause).WithFix("It can't run inside another sandbox. `skep doctor` checks it.")
	}
	return nil
}

// Gaps implements [Runner].
func (Seatbelt) Gaps() []Gap {
	return []Gap{
		{Metadata, "the sizes, modes and times of files outside can be learnt"},
		{Loopback, "commands can't listen on a port, so dev servers and tests that call themselves don't work"},
		{Ports, "other programs on this machine can use the proxy too"},
		{SharedFolders, "/tmp and shared memory can't be used; programs that heed TMPDIR work"},
		{SharedCaches, "your package caches aren't reused, so a project's first build starts cold"},
		{Runaways, "memory isn't limited, and a daemon that detaches itself isn't counted or ended, though it stays confined"},
	}
}

// Start implements [Runner].
func (s Seatbelt) Start(spec Spec) (Process, error) {
	return start(spec, func(base *process) (Process, error) {
		lodging, err := base.lodge(spec)
		if err != nil {
			return nil, err
		}
		// A profile can't send one port to another, so only the proxy is forwarded.
		forwards := newForwards(spec, base.listenOutside)
		forwards.set(nil)
		p := resolved(spec.Permissions, append(lodging.folders, base.sockets.Name())...)
		cmd := exec.Command(s.Init)
		cmd.Dir, cmd.Env = p.Dir, slices.Concat(p.Env, lodging.env, spec.Env(base.shortSocketDir(cmd)))
		if port, ok := forwards.routes()[proxyPort]; ok {
			p.Ports, cmd.Env = append([]int{port}, p.Ports...), append(proxyVariables(port), cmd.Env...)
		}
		command := slices.Concat([]string{sandboxExec}, newProfile(p, base.sockets.Name()).arguments(), spec.Command)
		return belted{base}, base.launch(cmd, boot.Config{Command: command})
	})
}

type belted struct{ *process }

// Update implements [Process]. A profile is fixed, but goes by names, so it holds a file that was replaced.
func (b belted) Update(next policy.Permissions) bool {
	guards := func(p policy.Permissions) (paths []string) {
		for _, files := range p.Files {
			if isGuard(files) {
				paths = append(append(paths, files.What), files.Paths...)
			}
		}
		return paths
	}
	was := b.permissions
	return sameAtLaunch(was, next) && slices.Equal(was.Ports, next.Ports) && slices.Equal(guards(was), guards(next))
}

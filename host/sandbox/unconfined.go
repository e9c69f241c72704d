//go:build linux || darwin

package sandbox

import (
	"os"
	"os/exec"
	"slices"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox/boot"
)

// Unconfined runs a process with all the user's rights and variables. Only the user's own
// settings can choose it. The limits hold, and the process still ends with the host.
type Unconfined struct{ Init string }

// Name implements [Runner].
func (Unconfined) Name() string { return "none" }

// Diagnose implements [Runner].
func (Unconfined) Diagnose(string) error { return nil }

// Gaps implements [Runner].
func (Unconfined) Gaps() []Gap {
	return []Gap{{Everything, "your settings take it out of the sandbox, so it can do whatever you can, and read your keys"}}
}

// Start implements [Runner].
func (u Unconfined) Start(spec Spec) (Process, error) {
	p, err := newProcess(spec)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(u.Init)
	cmd.Dir = spec.Permissions.Dir
	cmd.Env = slices.Concat(spec.Permissions.Env, os.Environ(), spec.Env(p.shortSocketDir(cmd)))
	if err := p.launch(cmd, boot.Config{Command: spec.Command}); err != nil {
		p.release()
		return nil, err
	}
	return unconfined{p}, nil
}

type unconfined struct{ *process }

func (u unconfined) Update(next policy.Permissions) bool { return next.Limits == u.permissions.Limits }

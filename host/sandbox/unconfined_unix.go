//go:build linux || darwin

package sandbox

import (
	"os"
	"os/exec"
	"slices"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox/boot"
)

// Start implements [Runner].
func (u Unconfined) Start(spec Spec) (Process, error) {
	return start(spec, func(p *process) (Process, error) {
		cmd := exec.Command(u.Init)
		cmd.Dir = spec.Permissions.Dir
		cmd.Env = slices.Concat(spec.Permissions.Env, os.Environ(), spec.Env(p.shortSocketDir(cmd)))
		return unconfined{p}, p.launch(cmd, boot.Config{Command: spec.Command})
	})
}

type unconfined struct{ *process }

func (u unconfined) Update(next policy.Permissions) bool { return next.Limits == u.permissions.Limits }

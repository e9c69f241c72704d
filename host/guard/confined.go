package guard

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
)

// maxConfinedOutput is far more than any list of file names.
const maxConfinedOutput = 64 << 20

// confined runs a command for the host itself, where it can only read the project.
func (w *workspace) confined(ctx context.Context, p policy.Project, dir, stdin string, argv ...string) (string, int, error) {
	native, err := w.Native()
	if err != nil {
		return "", 0, err
	}
	return w.runConfined(ctx, native, &p, sdk.Read, dir, stdin, argv...)
}

func (g *Guard) runConfined(ctx context.Context, runner sandbox.Runner, p *policy.Project, access sdk.Access, dir, stdin string, argv ...string) (stdout string, exit int, err error) {
	asked := sdk.Permissions{Project: access, Commands: true}
	survey, err := machine.Survey(asked, g.Folders.Private(), p.Root)
	if err != nil {
		return "", 0, err
	}
	survey.Caches, survey.HomeFiles = nil, map[string]string{"stdin": stdin}
	permissions := policy.Resolve(policy.Request{Asked: asked, Dir: filepath.Join(g.Install, "plugins"), Machine: survey, Project: p, Limits: defaultLimits()})
	permissions.Dir = dir
	stdout, _, exit, err = g.runOnce(ctx, runner, sandbox.Spec{
		Permissions: permissions,
		// The project may be on the user's PATH, and must not supply the program.
		Env:     func(string) []string { return []string{"PATH=/usr/local/bin:/usr/bin:/bin"} },
		Command: slices.Concat([]string{"/bin/sh", "-c", `exec "$@" <"$HOME/stdin"`, "sh"}, argv),
	})
	return stdout, exit, err
}

// runOnce runs a command to its end, with private folders that last no longer.
func (g *Guard) runOnce(ctx context.Context, runner sandbox.Runner, spec sandbox.Spec) (stdout, stderr string, exit int, err error) {
	if spec.State, err = os.MkdirTemp(g.Scratch, "c"); err != nil {
		return "", "", 0, err
	}
	defer func() { _ = sandbox.Remove(spec.State) }()
	spec.Caches = filepath.Join(spec.State, "caches")
	process, err := runner.Start(spec)
	if err != nil {
		return "", "", 0, err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	complaint := make(chan string)
	go func() { complaint <- readSome(process.Stderr(), 4<<10) }()
	stdout = readSome(process.Stdout(), maxConfinedOutput)
	stderr = <-complaint
	err = process.Wait()
	if status, ok := errors.AsType[*exec.ExitError](err); ok {
		exit, err = status.ExitCode(), runner.Diagnose(stderr)
	}
	return stdout, stderr, exit, errors.Join(err, context.Cause(ctx))
}

// readSome returns the start of r, and reads it to its end.
func readSome(r io.Reader, most int64) string {
	var text strings.Builder
	_, _ = io.CopyN(&text, r, most)
	_, _ = io.Copy(io.Discard, r)
	return text.String()
}

package project_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"go.uber.org/goleak"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/project"
)

func TestMain(m *testing.M) {
	hosttest.Isolate()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	goleak.VerifyTestMain(m)
}

// prelude gives each script a way to make a repository, and a hook that leaves the canary.
const prelude = `set -e
repo() { git init -q "$1"; git -C "$1" commit -q --allow-empty -m first; }
hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\ntouch %s\n' "$CANARY" > "$1"; chmod +x "$1"; }
commit() { git commit -q --allow-empty -m more "$@"; }
submodule() { git -c protocol.file.allow=always submodule -q "$@"; }
`

// A rig is a folder with a home and a project in it. Its commands are not confined: the tests say when one counts as such.
type rig struct {
	testing.TB
	base, root, home, canary string
	options                  project.Options
	watch                    *project.Watch

	// command is held while one runs, since Trapped has to outlast it.
	command                  sync.Mutex
	active                   atomic.Bool
	asked, changed, confined atomic.Int32
	trapped                  atomic.Int32
}

// newRig runs the user's script in the folder "project".
func newRig(t testing.TB, script string) *rig {
	base := hosttest.Must(filepath.EvalSymlinks(t.TempDir()))
	r := &rig{TB: t, base: base, root: base + "/project", home: base + "/home", canary: base + "/canary"}
	hosttest.Write(t, r.home+"/.gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n")
	if err := os.Mkdir(r.root, 0o755); err != nil {
		t.Fatal(err)
	}
	r.options = project.Options{
		Home: r.home, Private: []string{base + "/skep"}, State: base + "/skep/state", Mounts: true, Log: hclog.NewNullLogger(),
		Confined: r.runConfined,
		Active:   func() bool { r.asked.Add(1); return r.active.Load() },
		Changed:  func() { r.changed.Add(1) },
		Trapped: func(project.Trap) {
			r.command.Lock()
			defer r.command.Unlock()
			r.trapped.Add(1)
		},
	}
	r.sh(script)
	return r
}

func (r *rig) open() *rig {
	r.options.Root = r.root
	r.watch = project.Open(r.options)
	r.Cleanup(r.watch.Close)
	r.facts()
	return r
}

func (r *rig) try(script string) (string, error) {
	cmd := exec.Command("sh", "-c", prelude+script)
	cmd.Dir, cmd.Env = r.root, append(os.Environ(), "HOME="+r.home, "BASE="+r.base, "CANARY="+r.canary, "EDITOR=true")
	r.command.Lock()
	defer r.command.Unlock()
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (r *rig) sh(script string) string {
	r.Helper()
	out, err := r.try(script)
	if err != nil {
		r.Fatalf("%s\n%v: %s", script, err, out)
	}
	return out
}

// call runs a script as the agent's, and returns the traps that it left.
func (r *rig) call(script string) []project.Trap {
	r.Helper()
	r.facts()
	r.active.Store(true)
	defer r.active.Store(false)
	r.sh(script)
	return r.watch.Check(r.Context())
}

// sandboxHome returns a home folder that has only what the facts give it.
func (r *rig) sandboxHome(p policy.Project) string {
	home := hosttest.Must(os.MkdirTemp(r.base, "home"))
	for name, content := range p.HomeFiles {
		hosttest.Write(r, filepath.Join(home, name), content)
	}
	return home
}

func (r *rig) runConfined(ctx context.Context, p policy.Project, dir, stdin string, argv ...string) (string, int, error) {
	r.confined.Add(1)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, []string{"HOME=" + r.sandboxHome(p)}, strings.NewReader(stdin)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(out), exit.ExitCode(), nil
	}
	return string(out), 0, err
}

func (r *rig) facts() *policy.Project {
	r.Helper()
	facts, err := r.watch.Facts(r.Context())
	if err != nil {
		r.Fatal(err)
	}
	return facts
}

// wantPaths compares paths with a list that is relative to the folder "project".
func (r *rig) wantPaths(what string, paths []string, want string) {
	r.Helper()
	var got []string
	for _, path := range paths {
		if path != "" {
			got = append(got, hosttest.Must(filepath.Rel(r.base+"/project", path)))
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
		r.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (r *rig) want(script, want string) {
	r.Helper()
	if got, _ := r.try(script); got != want {
		r.Errorf("%s: got %q, want %q", script, got, want)
	}
}

// springs reports whether the user's script has git run the canary's program.
func (r *rig) springs(script string) bool {
	_, _ = r.try(script) // Git may well fail, once the trap is gone.
	return os.Remove(r.canary) == nil
}

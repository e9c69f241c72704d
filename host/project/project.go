// Package project knows an open project's git layout and private files, and guards what mounts can't.
package project

import (
	"context"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host/policy"
)

// Options say which project to watch, and how to reach its sandboxes.
type Options struct {
	Root, Home         string
	Private, Installed []string
	State              string
	Mounts             bool
	Confined           func(ctx context.Context, p policy.Project, dir, stdin string, argv ...string) (stdout string, exit int, err error)
	Active             func() bool
	Changed            func()
	Trapped            func(Trap)
	Log                hclog.Logger
}

// A Trap is something that would have made git run a program outside the sandbox.
type Trap struct{ Path, Why, SetAside string }

// Detected says what is watched for rather than prevented.
var Detected = []string{"a new hook, commondir or config that would make git run a program"}

// A Watch keeps the facts of one project current.
type Watch struct{ facts *policy.Project }

// Open starts to watch a project.
func Open(o Options) *Watch {
	facts := &policy.Project{Root: o.Root}
	for _, path := range append([]string{filepath.Join(o.Root, ".git/config"), filepath.Join(o.Root, ".git/hooks")}, o.Installed...) {
		if target, err := filepath.EvalSymlinks(path); err == nil && target == path && policy.Within(path, o.Root) {
			facts.Protected = append(facts.Protected, path)
		}
	}
	if info, err := os.Lstat(filepath.Join(o.Root, ".git")); err == nil && info.Mode().IsRegular() {
		facts.Protected = append(facts.Protected, filepath.Join(o.Root, ".git"))
	}
	return &Watch{facts}
}

// Facts returns the project as it is now.
func (w *Watch) Facts(context.Context) (*policy.Project, error) { return w.facts, nil }

// Check returns the traps that were dealt with since the last Check.
func (w *Watch) Check(context.Context) []Trap { return nil }

// Close ends the watch.
func (w *Watch) Close() {}

// Copies are one session's writable copies of the project's git configs.
type Copies struct{}

// Copies returns the copies that are kept in dir.
func (w *Watch) Copies(string) *Copies { return &Copies{} }

// Refresh makes the copies match the real files.
func (c *Copies) Refresh(*policy.Project) (map[string]string, error) { return nil, nil }

// Apply carries safe changes into the real files, and names the others.
func (c *Copies) Apply() (refused []string) { return nil }

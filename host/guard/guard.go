// Package guard stands between the loop and the tools. Before each call it holds
// the sandbox to the grants of the moment. After it, it looks for what no mount
// could prevent, explains what was refused, and asks the user whether to allow that.
package guard

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host/checkpoint"
	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/project"
	"github.com/skep-agent/skep/host/resources"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// A Guard watches over every open project of one host.
type Guard struct {
	Folders settings.Folders
	// Install is the folder of Skep's programs, and Scratch one that lasts as long as the host.
	Install, Scratch string
	// Native is the runner of this machine.
	Native     func() (Native, error)
	Store      *store.Store
	Supervisor *plugin.Supervisor
	Gateway    *gateway.Gateway
	// Notify tells the user of a session something.
	Notify func(session, text string)
	Log    hclog.Logger

	mu         sync.Mutex
	workspaces map[string]*workspace
}

// Native is a runner, and why it isn't a better one, if it isn't.
type Native struct {
	sandbox.Runner
	Fallback error
}

// Root returns the real path of a folder that can be a project.
func (g *Guard) Root(path string) (string, error) { return machine.Root(path, g.Folders.Private()) }

// Place returns where paths are read from in the project at root.
func (g *Guard) Place(root string) grant.Place {
	home, _ := os.UserHomeDir()
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	return grant.Place{Project: root, Home: home, Private: g.Folders.Private()}
}

// Resources returns the instructions, skills and templates of the project at root, as they are now.
func (g *Guard) Resources(root string) *resources.Resources {
	return resources.Load(g.Folders.Config, g.Place(root).Home, root)
}

// Close ends all watching. The plugins must have ended first.
func (g *Guard) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, w := range g.workspaces {
		w.close()
	}
	g.workspaces = nil
}

// A workspace is an open project, with the sessions that have worked in it.
type workspace struct {
	*Guard
	place grant.Place
	// tree is set if the folder is a worktree that Skep made.
	tree *pb.Worktree
	// merges counts those that are writing here.
	merges atomic.Int32
	// folder tells the project from another that has since taken its path.
	folder os.FileInfo
	// state is Skep's folder for the project. It lasts between hosts.
	state string
	links *machine.Links
	// watch waits for the runner, so that nothing else has to.
	watch func() (*project.Watch, error)

	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup

	sessions sync.Map // from id to *Session

	recording sync.Once
	recorder  *checkpoint.Recorder
}

// open returns the workspace of the project at root.
func (g *Guard) open(root string) (*workspace, error) {
	folder, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	var replaced *workspace
	defer func() {
		if replaced != nil {
			replaced.close() // This waits for processes, so it comes after the unlock.
		}
	}()
	g.mu.Lock()
	defer g.mu.Unlock()
	if w := g.workspaces[root]; w != nil {
		if os.SameFile(w.folder, folder) {
			return w, nil
		}
		replaced = w
		delete(g.workspaces, root)
	}
	w := &workspace{Guard: g, place: g.Place(root), folder: folder, state: g.stateOf(root)}
	if w.tree, err = g.Store.Worktree(context.Background(), root); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(w.state, 0o700); err != nil {
		return nil, err
	}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	w.links = &machine.Links{Root: root, State: w.state}
	w.watch = sync.OnceValues(w.openWatch)
	// While it is open, no later folder can get its inode number.
	if held, err := os.Open(root); err == nil {
		context.AfterFunc(w.ctx, func() { _ = held.Close() })
	}
	if g.workspaces == nil {
		g.workspaces = map[string]*workspace{}
	}
	g.workspaces[root] = w
	return w, nil
}

// stateOf returns Skep's folder for the project at root.
func (g *Guard) stateOf(root string) string {
	return filepath.Join(g.Folders.Data, "projects", fmt.Sprintf("%.40s-%.6x", filepath.Base(root), sha256.Sum256([]byte(root))))
}

func (w *workspace) openWatch() (*project.Watch, error) {
	native, err := w.Native()
	if err != nil {
		return nil, err
	}
	return project.Open(project.Options{
		Root: w.place.Project, Home: w.place.Home, Private: w.place.Private, Installed: []string{w.Install}, State: w.state,
		Mounts: !lacks(native, sandbox.ProtectedFiles), Confined: w.confined, Log: w.Log,
		Active: func() (active bool) {
			w.each(func(s *Session) { active = active || s.isActive() })
			return active || w.merges.Load() > 0
		},
		Granted: func(path string) (granted bool) {
			w.each(func(s *Session) { granted = granted || s.mayWrite(path) })
			return granted
		},
		Changed: func() { w.each((*Session).nudge) },
		Trapped: w.trapped,
	}), nil
}

// trapped stops whatever could have set the trap, and tells the user.
func (w *workspace) trapped(trap project.Trap) {
	text := fmt.Sprintf("Skep stopped all commands and set %s aside, in %s: %s. If the change was the user's own, they can make it again now.",
		trap.Path, filepath.Join(w.state, "set-aside"), trap.Why)
	if trap.Path == w.place.Project {
		text = fmt.Sprintf("Skep stopped all commands in %s: %s. Look it over before you run git there.", trap.Path, trap.Why)
	}
	w.audit("", pb.AuditAction_AUDIT_ACTION_DETECTED, nil, text)
	w.each(func(s *Session) {
		if s.isActive() {
			s.stop()
			s.tell(text)
		}
	})
}

func (w *workspace) each(do func(*Session)) {
	for _, s := range w.sessions.Range {
		do(s.(*Session))
	}
}

func (w *workspace) audit(session string, action pb.AuditAction, permission *pb.Permission, detail string) {
	entry := &pb.AuditEntry{Project: w.project(), Session: session, Action: action, Permission: permission, Detail: pb.ValidText(detail)}
	if err := w.Store.Audit(w.ctx, entry); err != nil {
		w.Log.Error("can't audit", "entry", entry, "error", err)
	}
}

func (w *workspace) close() {
	w.each((*Session).stop)
	watch, err := w.watch()
	if err == nil {
		watch.Check(w.ctx) // A job may have written something at the last moment.
	}
	w.cancel()
	w.tasks.Wait()
	w.prune()
	if err == nil {
		watch.Close()
	}
}

func lacks(runner sandbox.Runner, boundary sandbox.Boundary) bool {
	for _, gap := range runner.Gaps() {
		if gap.Boundary == boundary {
			return true
		}
	}
	return false
}

package guard

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/host/output"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/project"
	"github.com/skep-agent/skep/host/resources"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Session is the guard of one session's tools. It lasts between runs, as their jobs do.
type Session struct {
	*workspace
	id, family string
	copies     func() (*project.Copies, error)
	nudged     chan struct{}
	// edited is set while a call is made from within an edit of the session, for whose end a notice waits.
	edited atomic.Bool

	// asking puts one question at a time, so that an answer can settle the next.
	asking sync.Mutex
	// holding orders changes to the sandboxes.
	holding sync.Mutex

	mu      sync.Mutex
	terms   *Terms
	tools   map[string]*tools
	once    []*pb.Grant
	refused map[string]bool // by grant.Words, in this run
	// putOff are grants, by grant.Words, that only a file tool has needed. A sandbox with jobs goes without them.
	putOff  map[string]bool
	audited map[string]bool // addresses, in this run
	command *command        // the call that may change something, while it runs
	fetches []*fetch
	calls   int  // counts those calls
	hooks   int  // how many hooks that may change something are running
	active  bool // whether such a call or a job of one may be running
	// news and denials wait for the model's next result.
	news     []string
	denials  []*pb.Denial
	previews map[int]string
}

// Terms are what one run works under.
type Terms struct {
	settings.Settings
	// Trusted is what the project asks for, if the user has approved that.
	Trusted []*pb.Permission
	// MCP are the files of servers, the user's first, and Approved says that those that wait for trust may be started.
	MCP      []config.File
	Approved bool
	// Resources are read when the run begins.
	Resources *resources.Resources
	// Ask puts a question to the user.
	Ask func(context.Context, *pb.Question) pb.Choice

	surveys sync.Map // from *plugin.Plugin to policy.Machine
}

// tools are one plugin's, in one session.
type tools struct {
	plugin     *plugin.Plugin
	instance   *plugin.Instance
	unconfined bool
	// state has its private folders, and strays the names in its home that have been looked at.
	state  string
	strays map[string]bool
	// held is what the instance was last held to.
	held *holding
}

// Begin returns the session's guard, for a run under these terms.
func (g *Guard) Begin(session *pb.Session, terms *Terms) (*Session, error) {
	w, err := g.open(session.Folder())
	if err != nil {
		return nil, err
	}
	stored, _ := w.sessions.LoadOrStore(session.GetId(), w.newSession(session.GetId(), session.GetFamily()))
	s := stored.(*Session)
	if err := os.MkdirAll(string(s.output()), 0o700); err != nil {
		return nil, err
	}
	terms.Resources = g.Resources(session.Folder())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.terms, s.once, s.refused, s.audited = terms, nil, map[string]bool{}, map[string]bool{}
	return s, nil
}

func (w *workspace) newSession(id, family string) *Session {
	s := &Session{workspace: w, id: id, family: family, nudged: make(chan struct{}, 1), tools: map[string]*tools{}, previews: map[int]string{}, putOff: map[string]bool{}}
	s.copies = sync.OnceValues(func() (*project.Copies, error) {
		watch, err := w.watch()
		if err != nil {
			return nil, err
		}
		dir, err := os.MkdirTemp(w.Scratch, "git")
		return watch.Copies(dir), err
	})
	return s
}

// output is where the session's long output goes. It is empty for a guard that has no session.
func (s *Session) output() output.Folder {
	if s.family == "" {
		return ""
	}
	return output.In(s.Folders.Data, s.family)
}

// End takes back what was granted once. Jobs that had it are stopped.
func (s *Session) End() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.once != nil {
		s.once = nil
		s.nudge()
	}
}

// Use starts the plugin for this session, and returns how to call its tools and how to release it.
func (s *Session) Use(p *plugin.Plugin) (call Tools, release func()) {
	s.mu.Lock()
	old := s.tools[p.Name]
	s.mu.Unlock()
	t := &tools{plugin: p, unconfined: s.unconfines(p), strays: map[string]bool{}}
	if p.Permissions.Commands {
		t.state = s.privateFolder(p.Name)
	}
	if old != nil {
		t.strays = old.strays
	}
	if old != nil && (old.unconfined != t.unconfined || old.plugin.Dir != p.Dir) {
		old.instance.Stop()
	}
	t.instance = s.Supervisor.Use(s.connect(plugin.Spec{
		Plugin: p, Owner: fmt.Sprintf("%p %t", s, t.unconfined), Project: s.project(), Session: s.id,
		Restarted: func(endedJobs bool) { s.restarted(p, endedJobs) },
		State:     t.state, Caches: filepath.Join(s.state, "caches", p.Name),
		Confine: func(ctx context.Context) (plugin.Confinement, error) { return s.confine(ctx, p, t.unconfined) },
	}, s))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools[p.Name] = t
	return func(ctx context.Context, call Call) (*pb.ToolResult, error) { return s.call(ctx, t, call) }, t.instance.Release
}

// restarted notes that the plugin has a new process, which has the permissions of its own launch.
func (s *Session) restarted(p *plugin.Plugin, endedJobs bool) {
	s.holding.Lock()
	for _, t := range s.allTools() {
		if t.plugin.Name == p.Name {
			t.held = nil
		}
	}
	s.holding.Unlock()
	if endedJobs {
		s.tell("The user restarted the sandbox, so its commands and background jobs were stopped.")
	}
}

// unconfines reports whether the user's settings take the plugin out of the sandbox. They can for shell alone.
func (s *Session) unconfines(p *plugin.Plugin) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.terms.UnconfinedShell && p.Name == "shell"
}

func (s *Session) allTools() []*tools {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.tools))
}

// stop ends the session's sandboxes, and all that runs in them.
func (s *Session) stop() {
	for _, t := range s.allTools() {
		t.instance.Stop()
	}
}

// tell has the user told now, and the model with its next result.
func (s *Session) tell(text string) {
	s.mu.Lock()
	s.news = append(s.news, text)
	s.mu.Unlock()
	if notify := func() { s.Notify(s.id, "Sandbox: "+text) }; s.edited.Load() {
		s.tasks.Go(notify)
	} else {
		notify()
	}
}

// Package mcp gives runs the tools of the user's MCP servers.
//
// The protocol is the mcp plugin's business. This package decides which servers hold in a project, starts each
// stdio server in a sandbox of its own, adds a remote one's secrets, and remembers what each one offers.
package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/skep-agent/skep/host/auth"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// PluginName is that of the bundled plugin that speaks the protocol.
const PluginName = "mcp"

// Servers are all those of one host. Sessions that work in the same folder share a server's process.
type Servers struct {
	Guard   *guard.Guard
	signIns *auth.SignIns
	// bundled returns the plugins that came with Skep.
	bundled func() ([]*plugin.Plugin, error)

	mu    sync.Mutex
	links map[linkKey]*link
	// ctx ends with the host, which then waits for the tasks.
	ctx   context.Context
	close context.CancelFunc
	tasks sync.WaitGroup
}

// New returns a host's servers.
func New(g *guard.Guard, signIns *auth.SignIns, bundled func() ([]*plugin.Plugin, error)) *Servers {
	all := &Servers{Guard: g, signIns: signIns, bundled: bundled, links: map[linkKey]*link{}}
	all.ctx, all.close = context.WithCancel(context.Background())
	return all
}

// Close ends every server, and waits until they are gone.
func (all *Servers) Close() {
	all.mu.Lock()
	all.close()
	all.mu.Unlock()
	all.tasks.Wait()
}

// spawn starts a task, unless the host is closing.
func (all *Servers) spawn(task func(context.Context)) (started bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if started = all.ctx.Err() == nil; started {
		all.tasks.Go(func() { task(all.ctx) })
	}
	return started
}

// A Config is what holds in a project.
type Config struct {
	Project string
	// Enabled is the switch of all MCP.
	Enabled bool
	// Files are the user's, the project's shared one and its own. Of two entries with one name, the later wins.
	Files []config.File
	// Servers are in order of name, and then of file.
	Servers []*Server
}

// A Server is an entry, as it stands in a project.
type Server struct {
	config.Server
	// Enabled is its own switch, and Off says that either that or the switch of all MCP is off.
	Enabled, Off bool
	// Untrusted says that it waits for `skep trust`, and Overridden that another of its name holds.
	Untrusted, Overridden bool

	all *Servers
	// folder is the project, or a session's worktree.
	project, folder string
	limits          policy.Limits
	// readOnly is set for a read-only run, which has a process of its own that can write nothing of the user's.
	readOnly bool
}

// Open returns what holds in a project or a worktree.
func (all *Servers) Open(ctx context.Context, folder string) (*Config, error) {
	project, err := all.Guard.ProjectOf(ctx, folder)
	if err != nil {
		return nil, err
	}
	terms, _, err := all.Guard.Terms(ctx, project)
	if err != nil {
		return nil, err
	}
	c := all.merge(terms, project, folder)
	return c, c.settle(all.Guard.Store)
}

// Load returns what holds for a run. With no entry anywhere, it doesn't touch the store.
func (all *Servers) Load(terms *guard.Terms, project, folder string) (*Config, error) {
	c := all.merge(terms, project, folder)
	if c.Servers == nil {
		return c, nil
	}
	return c, c.settle(all.Guard.Store)
}

// merge takes the files from the terms, as they were when the project's trust was checked.
func (all *Servers) merge(terms *guard.Terms, project, folder string) *Config {
	c := &Config{Project: project, Enabled: true, Files: terms.MCP}
	for _, file := range c.Files {
		for _, entry := range file.Servers {
			c.Servers = append(c.Servers, &Server{
				Server: entry, Untrusted: !terms.Approved && guard.Waits(entry), all: all, project: project, folder: folder, limits: terms.Limits,
			})
		}
	}
	slices.SortStableFunc(c.Servers, func(a, b *Server) int { return cmp.Compare(a.Name, b.Name) })
	return c
}

// settle works out which servers are on, and which entry holds for each name.
func (c *Config) settle(db *store.Store) error {
	switches, err := db.ServerSwitches(c.Project)
	if on, set := switches[""]; set {
		c.Enabled = on
	}
	taken := map[string]bool{}
	for _, s := range slices.Backward(c.Servers) {
		on, set := switches[s.Name]
		s.Enabled = on || !set && !s.Disabled
		s.Off = !s.Enabled || !c.Enabled
		if !s.Untrusted {
			s.Overridden, taken[s.Name] = taken[s.Name], true
		}
	}
	return err
}

// Find returns the server that holds under a name, or else one that would once it is trusted.
func (c *Config) Find(name string) (found *Server, _ error) {
	for _, s := range c.Servers {
		if s.Name == name && (found == nil || found.Untrusted || !s.Untrusted) {
			found = s
		}
	}
	if found == nil {
		return nil, pb.BadRequestf("There is no MCP server %.100q.", name).WithFix("`skep mcp list` shows those that there are.")
	}
	return found, nil
}

// Usable returns the servers that a run may start.
func (c *Config) Usable() []*Server {
	return slices.DeleteFunc(slices.Clone(c.Servers), func(s *Server) bool { return s.barred() != nil })
}

// Notices tell of the files and servers that a run goes without, but for those that are switched off.
func (c *Config) Notices() (notices []string) {
	for _, file := range c.Files {
		if file.Err != nil && c.Enabled {
			notices = append(notices, pb.AsError(file.Err).Advice())
		}
	}
	for _, s := range c.Servers {
		if err := s.barred(); err != nil && !s.Off && !s.Overridden {
			notices = append(notices, pb.AsError(err).Advice())
		}
	}
	return notices
}

// barred returns why the server may not be started, if it may not.
func (s *Server) barred() error {
	switch {
	case s.Err != nil:
		return s.Err
	case s.Untrusted && s.Source.Project == "":
		return pb.Setupf("This project could supply the program of your MCP server %s, so that waits for your approval.", s.Name).WithFix("`skep trust` shows what it would do.")
	case s.Untrusted:
		return pb.Setupf("The project's MCP server %s waits for your approval.", s.Name).WithFix("`skep trust` shows what it would do.")
	case s.Overridden:
		return pb.Setupf("Another entry holds for the MCP server %s.", s.Name)
	case s.Off:
		return pb.Setupf("The MCP server %s is switched off in this project.", s.Name).WithFix("`%s` switches it on.", s.command("enable"))
	}
	return nil
}

// Holder is its name on the permission map.
func (s *Server) Holder() string { return PluginName + ":" + s.Name }

func (s *Server) key() store.Server {
	program := config.Entry{Command: s.Command, Args: s.Args, Cwd: s.Cwd, URL: s.URL}
	if s.Source.Project != "" {
		program.Env = s.Env // A variable can name code to run.
	}
	local, _ := s.Follows()
	return store.Server{Project: s.project, Name: s.Name, Owner: s.Source.Project, Program: hashOf(program), Local: local}
}

// hash changes with anything that could change what the server offers.
func (s *Server) hash() string {
	entry := s.Entry
	entry.Disabled, entry.TrustHints, entry.StartSeconds, entry.TimeoutSeconds = false, false, 0, 0
	return hashOf(entry)
}

func hashOf(entry config.Entry) string {
	text, _ := json.Marshal(entry) // It came as JSON.
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

// Record returns what was last learnt of the server, by any host. It starts nothing.
func (s *Server) Record() *pb.McpRecord {
	record, err := s.all.Guard.Store.ServerRecord(s.key())
	if err != nil {
		s.all.Guard.Log.Warn("can't read an MCP server's record", "server", s.Name, "error", err)
	}
	if hash := s.hash(); record.GetEntry() != hash {
		return &pb.McpRecord{Entry: hash}
	}
	return record
}

// still fails once the server has been switched off, changed or removed, or has lost its trust.
func (s *Server) still(ctx context.Context) error {
	c, err := s.all.Open(ctx, s.folder)
	if err != nil {
		return err
	}
	now, err := c.Find(s.Name)
	if err != nil {
		return err
	}
	if now.key() != s.key() || now.hash() != s.hash() {
		err = pb.Setupf("The entry of the MCP server %s has changed.", s.Name).WithFix("The next run uses the new one.")
	}
	return cmp.Or(now.barred(), err)
}

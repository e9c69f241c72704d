package mcp

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// A link is the host's way to one server: a process of the plugin, and all that the gateway does for that.
type link struct {
	*Server
	// filled is the entry with its variables filled in, and withoutSecrets takes its secrets out of text.
	filled         config.Entry
	withoutSecrets func(string) string
	spec           plugin.Spec
	remote         *remote // nil for a stdio server

	// asking puts one question at a time, and noting orders changes to the record.
	asking, noting sync.Mutex

	mu        sync.Mutex
	instance  *plugin.Instance
	process   *process // the latest, which may have ended
	visits    []*visit
	connected bool
	audited   map[string]bool
}

type linkKey struct {
	server       store.Server
	folder, hash string
	readOnly     bool
}

func (s *Server) linkKey() linkKey { return linkKey{s.key(), s.folder, s.hash(), s.readOnly} }

// linked returns the server's link, or nil if this host has had no use for one.
func (s *Server) linked() *link {
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	return s.all.links[s.linkKey()]
}

// links returns those that it has, for read-only runs and for others.
func (s *Server) links() (links []*link) {
	either := *s
	for _, either.readOnly = range []bool{false, true} {
		if l := either.linked(); l != nil {
			links = append(links, l)
		}
	}
	return links
}

// Filled returns the entry with its variables filled in.
func (s *Server) Filled() (config.Entry, error) {
	if s.Err != nil {
		return s.Entry, s.Err
	}
	_, _ = s.all.Guard.Native() // This waits for the login shell's variables.
	filled, err := s.Expand(s.folder, s.all.Guard.Place(s.folder).Home, machine.Variable)
	if err != nil {
		return filled, pb.Setupf("The MCP server %s can't be used: %v.", s.Name, err).WithFix("Its entry is in %s.", s.Source.Path())
	}
	return filled, nil
}

// link starts nothing.
func (s *Server) link() (*link, error) {
	if l := s.linked(); l != nil {
		return l, nil
	}
	filled, err := s.Filled()
	if err != nil {
		return nil, err
	}
	plugins, err := s.all.bundled()
	i := slices.IndexFunc(plugins, func(p *plugin.Plugin) bool { return p.Name == PluginName })
	if i < 0 {
		return nil, cmp.Or(err, error(pb.Setupf("Skep's mcp plugin is missing.").WithFix("Build Skep again with `make build`.")))
	}
	// Under the server's name, its process has a state and a log of its own on the map.
	adapter, manifest := *plugins[i], *plugins[i].Manifest
	adapter.Manifest, manifest.Name = &manifest, s.Holder()
	l := &link{Server: s, filled: filled, withoutSecrets: guard.Redactor(s.secrets(filled)), audited: map[string]bool{}}
	l.spec = plugin.Spec{
		Plugin: &adapter, Owner: fmt.Sprintf("%p", l), Project: s.project, Gateway: l,
		Confine: func(context.Context) (plugin.Confinement, error) { return s.all.Guard.Provider(&adapter) },
	}
	if filled.URL != "" {
		l.remote = newRemote(l)
	}
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	key := s.linkKey()
	// The link of an earlier entry is of no more use, and its process stops by itself.
	maps.DeleteFunc(s.all.links, func(old linkKey, other *link) bool {
		return other.Name == s.Name && other.Source == s.Source && old.folder == key.folder && old.hash != key.hash
	})
	l = cmp.Or(s.all.links[key], l)
	s.all.links[key] = l
	return l, nil
}

// maxListing is room for thousands of tools.
const maxListing = 16 << 20

// ServeHTTP is the plugin's gateway.
func (l *link) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	switch path := r.URL.Path; {
	case r.Host != pb.MCPHost && l.remote != nil:
		l.remote.ServeHTTP(w, r)
	case path == pb.MCPLinkPath:
		err = l.serveLink(w, r)
	case path == pb.MCPListingPath:
		err = l.takeListing(http.MaxBytesReader(w, r.Body, maxListing))
	case path == pb.MCPStdioPath && l.remote == nil:
		err = l.serveStdio(w, r)
	default:
		err = pb.BadRequestf("The gateway has no %q.", path)
	}
	if err != nil {
		gateway.Refuse(w, err)
	}
}

func (l *link) serveLink(w http.ResponseWriter, r *http.Request) error {
	l.setConnected(false)
	told := &pb.McpLink{Transport: config.Stdio}
	if l.remote != nil {
		told = l.remote.begin(r.Context())
	}
	data, err := proto.Marshal(told)
	_, _ = w.Write(data)
	return err
}

func (l *link) takeListing(body io.Reader) error {
	listing := new(pb.McpListing)
	data, err := io.ReadAll(body)
	if err = cmp.Or(err, proto.Unmarshal(data, listing)); err != nil {
		return pb.BadRequestf("Its list of tools can't be read: %v.", err)
	}
	listing.Tools = slices.DeleteFunc(listing.GetTools(), func(tool *pb.McpTool) bool { return l.Hides(tool.GetName()) })
	l.redactListing(listing)
	tidy(listing)
	l.setConnected(true)
	return l.note(func(r *pb.McpRecord) { r.Listing = listing })
}

func (l *link) setConnected(connected bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connected = connected
}

// note changes the server's record. Most calls change nothing, and then cost no write.
func (l *link) note(change func(*pb.McpRecord)) error {
	l.noting.Lock()
	defer l.noting.Unlock()
	old := l.Record()
	record := &pb.McpRecord{Entry: old.GetEntry(), Listing: old.GetListing(), Failure: old.GetFailure(), Denials: old.GetDenials(), Challenge: old.GetChallenge()}
	if change(record); proto.Equal(old, record) {
		return nil
	}
	return l.all.Guard.Store.PutServerRecord(context.Background(), l.key(), record)
}

// State says whether this host is starting the server, or has it running.
func (s *Server) State() (starting, running bool) {
	for _, l := range s.links() {
		begun, up := l.status()
		starting, running = starting || begun, running || up
	}
	return starting, running
}

func (l *link) status() (starting, running bool) {
	if l == nil {
		return false, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	running = l.connected && l.instance != nil && l.instance.Running() != nil
	return !running && len(l.visits) > 0, running
}

// Stop ends the server's processes in this host, and waits until they are gone. Its next use starts it again.
func (s *Server) Stop() {
	for _, l := range s.links() {
		l.halt()
	}
}

func (l *link) halt() {
	l.mu.Lock()
	instance, p := l.instance, l.process
	l.mu.Unlock()
	if instance != nil {
		instance.Stop()
	}
	if p != nil {
		p.stop()
		<-p.done
	}
}

package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// hostRules hold a plugin to the hosts of its manifest. They implement the gateway's Rules.
type hostRules struct {
	*Guard
	// who starts a sentence.
	who, project, session string
	hosts                 []string
	// granted is set if it also has the hosts that the user grants there.
	granted *Session
	plugin  string

	mu      sync.Mutex
	audited []string
}

// maxAudited keeps a plugin that tries host after host from pushing all else off the audit trail.
const maxAudited = 100

// connect gives the spec's plugin its way out. S is nil for one that works for no session's tools.
func (g *Guard) connect(spec plugin.Spec, s *Session) plugin.Spec {
	p := spec.Plugin
	if p.Bundled && p.Permissions.Commands && s != nil {
		spec.Network = gateway.Proxy{Gateway: g.Gateway, Rules: s}
		return spec
	}
	r := &hostRules{Guard: g, who: "The " + p.Name + " plugin", plugin: p.Name, project: spec.Project, session: spec.Session, hosts: p.Permissions.Hosts}
	proxy := gateway.Proxy{Gateway: g.Gateway, Rules: r}
	if p.Permissions.GrantedHosts && s != nil {
		r.granted, proxy.Pages = s, &gateway.Pages{
			Typed:  func() []string { return s.typedFor(p.Name) },
			Opened: func(address string) { r.audit(pb.AuditAction_AUDIT_ACTION_CONNECTED, address) },
		}
	}
	if spec.Network = proxy; r.hosts != nil || r.granted != nil {
		spec.Gateway = proxy
	}
	return spec
}

func (r *hostRules) Permitted(address string) bool {
	return slices.ContainsFunc(r.hosts, func(host string) bool { return policy.Covers(host, address) }) ||
		r.granted != nil && r.granted.Permitted(address)
}

func (r *hostRules) Permit(_ context.Context, address, why string) error {
	text := fmt.Sprintf("%s asked to connect to %s.", r.who, address)
	if why != "" {
		text = fmt.Sprintf("%s asked to connect, and %s, %s.", r.who, why, address)
	}
	denial := &pb.Denial{Permission: &pb.Permission{Kind: grant.Net, Target: policy.Narrowest(address)}, Text: text}
	switch {
	case r.Permitted(address), r.granted != nil && r.granted.requestForPlugin(r.plugin, denial):
		r.audit(pb.AuditAction_AUDIT_ACTION_CONNECTED, address)
		return nil
	case r.granted != nil:
		return errors.New(text + " That needs `skep allow " + grant.Words(denial.GetPermission()) + "`.")
	}
	r.audit(pb.AuditAction_AUDIT_ACTION_DENIED, address)
	return errors.New(text + " That is not among its hosts.")
}

func (r *hostRules) audit(action pb.AuditAction, address string) {
	r.mu.Lock()
	key := fmt.Sprint(action, address)
	first := len(r.audited) < maxAudited && !slices.Contains(r.audited, key)
	if first {
		r.audited = append(r.audited, key)
	}
	r.mu.Unlock()
	if !first {
		return
	}
	entry := &pb.AuditEntry{Project: r.project, Session: r.session, Action: action, Permission: &pb.Permission{Kind: grant.Net, Target: address}, Detail: r.who}
	if err := r.Store.Audit(context.Background(), entry); err != nil {
		r.Log.Error("can't audit", "entry", entry, "error", err)
	}
}

// A fetch is a call of a plugin that may ask for hosts, while it runs.
type fetch struct {
	command
	plugin string
	urls   []string
	// given are the hosts that the user granted meanwhile.
	given []string
}

// mayAsk lets the plugin's connections be put to the user until done is called.
func (s *Session) mayAsk(ctx context.Context, plugin string, call Call) (done func()) {
	f := &fetch{command: command{ctx: ctx, call: call.ToolCall}, plugin: plugin, urls: call.URLs}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fetches = append(s.fetches, f)
	return func() {
		s.mu.Lock()
		s.fetches = slices.DeleteFunc(s.fetches, func(other *fetch) bool { return other == f })
		s.mu.Unlock()
		f.questions.Wait()
		s.takeBack(func(g *pb.Grant) bool { return slices.Contains(f.given, grant.Words(g.GetPermission())) })
	}
}

// typedFor returns the URLs that the user typed, while the plugin has a call running.
func (s *Session) typedFor(plugin string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.fetches, func(f *fetch) bool { return f.plugin == plugin }); i >= 0 {
		return s.fetches[i].urls
	}
	return nil
}

// requestForPlugin is request on behalf of one of the plugin's calls. Nothing says which of them is connecting, so it takes the latest.
func (s *Session) requestForPlugin(plugin string, denial *pb.Denial) bool {
	f := &fetch{command: command{ctx: s.ctx}}
	s.mu.Lock()
	for _, running := range s.fetches {
		if running.plugin == plugin {
			f = running
		}
	}
	f.questions.Add(1)
	s.mu.Unlock()
	defer f.questions.Done()
	granted := s.request(f.ctx, f.call, []*pb.Denial{denial})
	s.mu.Lock()
	defer s.mu.Unlock()
	f.given = append(f.given, granted...)
	return granted != nil
}

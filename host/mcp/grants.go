package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox/boot"
	"github.com/skep-agent/skep/sdk/pb"
)

// Grants returns what the user has granted this server. No other grant holds for it.
func (s *Server) Grants() ([]*pb.Grant, error) {
	return s.all.Guard.Store.ServerGrants(context.Background(), s.key())
}

// Has reports whether exactly this permission is among them.
func (s *Server) Has(p *pb.Permission) bool {
	return s.granted(func(other *pb.Permission) bool { return proto.Equal(p, other) })
}

func (s *Server) granted(matches func(*pb.Permission) bool) bool {
	grants, _ := s.Grants() // What can't be read isn't granted.
	return slices.ContainsFunc(grants, func(g *pb.Grant) bool { return matches(g.GetPermission()) })
}

// writes reports whether its process can change any of the user's files.
func (s *Server) writes() bool {
	return !s.readOnly && s.granted(func(p *pb.Permission) bool { return p.GetKind() == grant.Write })
}

// Grant stores a grant for every project, unless it is of a path in this one, whose git files are guarded only here.
func (s *Server) Grant(ctx context.Context, g *pb.Grant) error {
	if g.GetPermission().GetKind() == grant.Env {
		return pb.BadRequestf("An MCP server gets only the variables that its entry names.").
			WithFix(`Add "%s": "${%[1]s}" to its "env" in %s.`, g.GetPermission().GetTarget(), s.Source.Path())
	}
	target := g.GetPermission().GetTarget()
	return s.all.Guard.Store.GrantServer(ctx, s.key(), g, !policy.Within(target, s.project) && !policy.Within(target, s.folder))
}

// Revoke takes a permission back, and reports whether the server had it.
func (s *Server) Revoke(ctx context.Context, p *pb.Permission) (bool, error) {
	had, err := s.all.Guard.Store.RevokeServer(ctx, s.key(), p)
	for _, l := range s.links() {
		l.hold(ctx)
	}
	return had, err
}

// Meaning says in plain words what a permission opens to the server.
func (s *Server) Meaning(p *pb.Permission) string {
	_, rest, _ := strings.Cut(s.all.Guard.Place(s.folder).Meaning(p), " ") // Its first word is who gets it.
	return "The MCP server " + s.Name + " " + strings.Replace(rest, "they can", "it can", 1)
}

// Permitted implements the gateway's Rules.
func (s *Server) Permitted(address string) bool {
	return s.granted(func(p *pb.Permission) bool { return p.GetKind() == grant.Net && policy.Covers(p.GetTarget(), address) })
}

// Permit implements the gateway's Rules. The connection waits for the answer of whoever last called the server.
func (l *link) Permit(_ context.Context, address, why string) error {
	if !l.Permitted(address) {
		denial := l.netDenial(address, why)
		v := &visit{ctx: context.Background()}
		l.mu.Lock()
		if len(l.visits) > 0 {
			v = l.visits[len(l.visits)-1]
		}
		l.mu.Unlock()
		if !l.ask(v, denial) {
			return errors.New(l.advice(denial))
		}
	}
	l.audit(pb.AuditAction_AUDIT_ACTION_CONNECTED, &pb.Permission{Kind: grant.Net, Target: address})
	return nil
}

func (s *Server) netDenial(address, why string) *pb.Denial {
	text := fmt.Sprintf("The MCP server %s asked to connect to %s.", s.Name, address)
	if why != "" {
		text = fmt.Sprintf("The MCP server %s asked to connect, and %s, %s.", s.Name, why, address)
	}
	return &pb.Denial{Permission: &pb.Permission{Kind: grant.Net, Target: policy.Narrowest(address)}, Text: text}
}

func (s *Server) advice(denial *pb.Denial) string {
	return fmt.Sprintf("%s Only the user can open it, with `%s %s`.", denial.GetText(), s.command("allow"), grant.Words(denial.GetPermission()))
}

// These keep a server that tries one thing after another from flooding a result, and the audit trail.
const (
	maxDenials = 5
	maxAudited = 100
)

// ask reports whether the user grants what was denied. A no holds for the rest of the run.
func (l *link) ask(v *visit, denial *pb.Denial) (granted bool) {
	l.hear(v, 1)
	defer l.hear(v, -1)
	l.asking.Lock()
	defer l.asking.Unlock()
	permission, words := denial.GetPermission(), grant.Words(denial.GetPermission())
	if l.Has(permission) {
		return true
	}
	if v.ask != nil {
		if _, asked := v.refused.LoadOrStore(l.Name+" "+words, true); !asked {
			granted = v.ask(v.ctx, &pb.Question{
				CallId: v.callID, Text: denial.GetText() + "\nIf you allow it: " + l.Meaning(permission),
				Permissions: []*pb.Permission{permission}, Choices: []pb.Choice{pb.Choice_CHOICE_PROJECT, pb.Choice_CHOICE_NO},
			}) == pb.Choice_CHOICE_PROJECT && l.all.Guard.Store.GrantServer(v.ctx, l.key(), &pb.Grant{Permission: permission, By: "an answer"}, false) == nil
		}
	}
	if !granted {
		l.audit(pb.AuditAction_AUDIT_ACTION_DENIED, permission)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if granted {
		v.granted = append(v.granted, words)
	} else if len(v.denials) < maxDenials && !slices.ContainsFunc(v.denials, func(d *pb.Denial) bool { return proto.Equal(d.GetPermission(), permission) }) {
		v.denials = append(v.denials, denial)
	}
	return granted
}

func (l *link) audit(action pb.AuditAction, p *pb.Permission) {
	key := fmt.Sprint(action, grant.Words(p))
	l.mu.Lock()
	first := len(l.audited) < maxAudited && !l.audited[key]
	if first {
		l.audited[key] = true
	}
	l.mu.Unlock()
	if !first {
		return
	}
	entry := &pb.AuditEntry{Project: l.project, Action: action, Permission: p, Detail: "the MCP server " + l.Name}
	if err := l.all.Guard.Store.Audit(context.Background(), entry); err != nil {
		l.all.Guard.Log.Error("can't audit", "entry", entry, "error", err)
	}
}

// mend asks the user for what a failure's text shows to have been refused, and returns all that they have granted since it last did.
func (l *link) mend(v *visit, text string) (granted []string) {
	l.mu.Lock()
	p := l.process
	l.mu.Unlock()
	if p != nil {
		for _, denial := range p.denials(l.all.Guard.Place(l.folder), text) {
			if wanted := denial.GetPermission(); !l.Has(wanted) && (!l.readOnly || wanted.GetKind() != grant.Write) {
				l.ask(v, denial)
			}
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	granted, v.granted = v.granted, nil
	return granted
}

// denials returns those in a failure's text that a grant would mend.
func (p *process) denials(at grant.Place, text string) (denials []*pb.Denial) {
	for _, path := range p.bare {
		denials = append(denials, &pb.Denial{
			Permission: &pb.Permission{Kind: grant.Read, Target: path},
			Text:       fmt.Sprintf("%s is private, and this machine's sandbox can't hide it.", path),
		})
	}
	if denials != nil {
		return denials
	}
	witness := &grant.Witness{Place: at, Permissions: p.permissions, Listening: boot.ListeningPorts}
	found := witness.Denials(new(pb.ToolCall), pb.ToolError(text), true)
	if found == nil { // A runner with no mounts refuses a write in the words that it has for a read.
		found = witness.Denials(new(pb.ToolCall), pb.ToolError(strings.ReplaceAll(text, "ermission denied", " read-only file")), true)
	}
	for _, denial := range found {
		permission := denial.GetPermission()
		if permission == nil || permission.GetKind() == grant.Env {
			continue
		}
		// A server that is pointed at a folder wants to write in all of it.
		if permission.GetKind() == grant.Write && p.permissions.Rule(permission.GetTarget()).What == policy.WhatNamed {
			for _, named := range p.permissions.Paths(policy.WhatNamed) {
				if policy.Within(permission.GetTarget(), named) {
					permission.Target = named
				}
			}
		}
		denials = append(denials, denial)
	}
	return denials
}

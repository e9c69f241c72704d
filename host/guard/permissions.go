package guard

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk/pb"
)

// A holding is a plugin's permissions, with all that they were worked out from.
type holding struct {
	policy.Permissions
	terms  *Terms
	facts  *policy.Project
	grants []*pb.Grant
	// declared are the manifest's own.
	declared []*pb.Grant
	copies   map[string]string
}

// Grants returns all that the user has granted here, as they spelt it.
func (s *Session) Grants() ([]*pb.Grant, error) {
	grants, err := s.Store.Grants(s.project(), s.id)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, permission := range s.terms.Trusted {
		grants = append(grants, &pb.Grant{Permission: permission, By: "skep trust"})
	}
	return append(grants, s.once...), err
}

// resolve returns what the plugin may reach now. That is last itself if nothing has changed since.
func (s *Session) resolve(ctx context.Context, p *plugin.Plugin, last *holding) (_ *holding, err error) {
	s.mu.Lock()
	h := &holding{terms: s.terms}
	s.mu.Unlock()
	watch, err := s.watch()
	if err != nil {
		return nil, err
	}
	if h.facts, err = watch.Facts(ctx); err != nil {
		return nil, err
	}
	// The user grants things to the agent's own tools, and not to a stranger's.
	if p.Bundled {
		if h.grants, err = s.inForce(); err != nil {
			return nil, err
		}
	}
	if p.Bundled && p.Permissions.Commands {
		h.grants = s.withoutPutOff(p, h.grants)
	}
	h.grants, h.declared = grant.Expand(h.grants), grant.Expand(grant.Declared(p.Permissions))
	if p.Permissions.Commands {
		copies, err := s.copies()
		if err != nil {
			return nil, err
		}
		if h.copies, err = copies.Refresh(h.facts); err != nil {
			return nil, err
		}
	}
	sameGrant := func(a, b *pb.Grant) bool { return proto.Equal(a, b) }
	if last != nil && h.terms == last.terms && h.facts == last.facts &&
		slices.EqualFunc(h.grants, last.grants, sameGrant) && slices.EqualFunc(h.declared, last.declared, sameGrant) && maps.Equal(h.copies, last.copies) {
		return last, nil
	}

	survey, done := h.terms.surveys.Load(p)
	if !done {
		if survey, err = s.survey(p, s.place.Project); err != nil {
			return nil, err
		}
		h.terms.surveys.Store(p, survey)
	}
	request := policy.Request{
		Asked: p.Permissions, Dir: p.Dir, Machine: survey.(policy.Machine), Project: h.facts, Grants: h.grants, Declared: h.declared,
		ReadOnly: h.terms.Mode == pb.Mode_MODE_READ_ONLY, Limits: limitsOf(p, h.terms.Limits), Copies: h.copies,
		Checkout: s.checkout(),
	}
	if p.Bundled {
		request.Skills, request.Output = h.terms.Resources.SkillFolders(), string(s.output())
	}
	h.Permissions = policy.Resolve(request)
	return h, nil
}

// withoutPutOff leaves out the grants that aren't worth stopping the plugin's jobs for. With no jobs, it has them all.
func (s *Session) withoutPutOff(p *plugin.Plugin, grants []*pb.Grant) []*pb.Grant {
	s.mu.Lock()
	t, putOff := s.tools[p.Name], maps.Clone(s.putOff)
	s.mu.Unlock()
	if len(putOff) == 0 {
		return grants
	}
	if t != nil {
		if process := t.instance.Running(); process != nil && process.Busy() {
			return slices.DeleteFunc(grants, func(g *pb.Grant) bool { return putOff[grant.Words(g.GetPermission())] })
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.putOff, func(words string, _ bool) bool { return putOff[words] })
	return grants
}

// defaultLimits are above what a large build needs, and leave the machine usable.
func defaultLimits() policy.Limits {
	return policy.Limits{Processes: 2048, MemoryMB: totalMemoryMB() * 3 / 4, OutputMB: outputMB}
}

const outputMB = 256

// Confinement returns the runner and the permissions with which the plugin would start now.
func (s *Session) Confinement(ctx context.Context, p *plugin.Plugin) (plugin.Confinement, error) {
	return s.confinement(ctx, p, s.unconfines(p))
}

func (s *Session) confinement(ctx context.Context, p *plugin.Plugin, unconfined bool) (plugin.Confinement, error) {
	native, err := s.Native()
	if err != nil {
		return plugin.Confinement{}, err
	}
	h, err := s.resolve(ctx, p, nil)
	if err != nil {
		return plugin.Confinement{}, err
	}
	if unconfined {
		return plugin.Confinement{Runner: sandbox.Unconfined{Init: filepath.Join(s.Install, "skep-init")}, Permissions: h.Permissions}, nil
	}
	return plugin.Confinement{Runner: native.Runner, Permissions: h.Permissions}, nil
}

// confine is confinement for a launch. It refuses one that would show a private file.
func (s *Session) confine(ctx context.Context, p *plugin.Plugin, unconfined bool) (plugin.Confinement, error) {
	c, err := s.confinement(ctx, p, unconfined)
	if err == nil && lacks(c.Runner, sandbox.PrivateFiles) {
		if private := c.Permissions.Paths(policy.WhatPrivate); private != nil {
			err = pb.Setupf("%s can't hide %s.", c.Runner.Name(), strings.Join(private, ", "))
		}
	}
	return c, err
}

// hold brings the plugin's process, if it has one, to the permissions of the moment.
func (s *Session) hold(ctx context.Context, t *tools) (*holding, error) {
	s.holding.Lock()
	defer s.holding.Unlock()
	h, err := s.resolve(ctx, t.plugin, t.held)
	if err != nil || h == t.held {
		return h, err
	}
	if t.held = h; t.instance.Update(ctx, h.Permissions) {
		s.tell("The sandbox's files or variables changed, so it was started afresh, and its background jobs were stopped.")
	}
	return h, nil
}

// Inspect returns a guard that only answers questions about a project, or about one of its sessions.
func (g *Guard) Inspect(root, session string, terms *Terms) (*Session, error) {
	w, err := g.open(root)
	if err != nil {
		return nil, err
	}
	s := w.newSession(session, "")
	s.terms, terms.Resources = terms, g.Resources(root)
	return s, nil
}

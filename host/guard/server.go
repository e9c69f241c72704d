package guard

import (
	"context"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk/pb"
)

// ServerConfinement returns how an MCP server that works in the folder is confined now.
// It can't start while it would see any of the private files that are returned.
func (g *Guard) ServerConfinement(ctx context.Context, folder string, server policy.Server) (c plugin.Confinement, bare []string, err error) {
	native, err := g.Native()
	if err != nil {
		return c, nil, err
	}
	w, err := g.open(folder)
	if err != nil {
		return c, nil, err
	}
	watch, err := w.watch()
	if err != nil {
		return c, nil, err
	}
	if server.Project, err = watch.Facts(ctx); err != nil {
		return c, nil, err
	}
	server.Limits = server.Limits.Or(defaultLimits())
	c = plugin.Confinement{Runner: native.Runner, Permissions: policy.ResolveServer(server)}
	if lacks(native, sandbox.PrivateFiles) {
		bare = c.Permissions.Paths(policy.WhatPrivate)
	}
	return c, bare, nil
}

// Attend stands around a call that an MCP server carries out. The run's mode holds for it, a long result
// is cut, and if the server can write, the project is watched as it is during a command.
func (s *Session) Attend(ctx context.Context, call Call, writes bool, run func() (*pb.ToolResult, error)) (*pb.ToolResult, error) {
	if refusal := s.approve(ctx, call, false); refusal != nil {
		return refusal, nil
	}
	result, err := func() (*pb.ToolResult, error) {
		if writes && !call.ReadOnly {
			if err := s.links.Break(ctx); err != nil {
				return nil, err
			}
			c := &command{ctx: ctx, call: call.ToolCall}
			s.enter(c)
			defer s.leave(c)
		}
		return run()
	}()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	text := s.textOf(call, s.terms)
	s.mu.Unlock()
	result.Text, result.Whole = text.Finish(result.GetText())
	return s.annotate(result), nil
}

// Redactor takes the values of variables, each NAME=VALUE, out of text.
func Redactor(variables []string) func(string) string {
	var grants []*pb.Grant
	for _, variable := range variables {
		grants = append(grants, &pb.Grant{Permission: &pb.Permission{Kind: grant.Env, Target: variable}})
	}
	return redactor(grants)
}

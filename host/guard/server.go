package guard

import (
	"context"
	"slices"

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
	if server.Project, err = g.factsFor(ctx, folder); err != nil {
		return c, nil, err
	}
	server.Limits = server.Limits.Or(defaultLimits())
	c = plugin.Confinement{Runner: native.Runner, Permissions: policy.ResolveServer(server)}
	if lacks(native, sandbox.PrivateFiles) {
		bare = c.Permissions.Paths(policy.WhatPrivate)
	}
	return c, bare, nil
}

// factsFor returns what is guarded in a folder. For a worktree it adds the project's own, which a server's entry may name.
func (g *Guard) factsFor(ctx context.Context, folder string) (*policy.Project, error) {
	w, err := g.open(folder)
	if err != nil {
		return nil, err
	}
	watch, err := w.watch()
	if err != nil {
		return nil, err
	}
	facts, err := watch.Facts(ctx)
	if err != nil || w.project() == folder {
		return facts, err
	}
	main, err := g.factsFor(ctx, w.project())
	if err != nil {
		return nil, err
	}
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	both := *facts
	both.Private, both.Protected = union(facts.Private, main.Private), union(facts.Protected, main.Protected)
	return &both, nil
}

// watched has the project watched as it is during a command.
func (s *Session) watched(ctx context.Context, call *pb.ToolCall, run func() (*pb.ToolResult, error)) (*pb.ToolResult, error) {
	if err := s.links.Break(ctx); err != nil {
		return nil, err
	}
	c := &command{ctx: ctx, call: call}
	s.enter(c)
	defer s.leave(c)
	return run()
}

// AttendStart stands around the start of an MCP server that can write, for a call that would change nothing itself.
// There is no call if the user has asked for the start.
func (s *Session) AttendStart(ctx context.Context, call *pb.ToolCall, server string, start func() (*pb.ToolResult, error)) error {
	s.mu.Lock()
	terms := s.terms
	s.mu.Unlock()
	if terms.Mode == pb.Mode_MODE_ASK && call != nil && terms.Ask(ctx, &pb.Question{
		CallId: call.GetId(), Text: "Start the MCP server " + server + "? It can change files.", Choices: []pb.Choice{pb.Choice_CHOICE_ONCE, pb.Choice_CHOICE_NO},
	}) != pb.Choice_CHOICE_ONCE {
		return pb.BadRequestf("The MCP server %s can change files, so its start needs the user's approval in this run, and didn't get it.", server)
	}
	_, err := s.watched(ctx, call, start)
	return err
}

// Attend stands around a call that an MCP server carries out. The run's mode holds for it, a long result
// is cut, and if the server can write, the project is watched.
func (s *Session) Attend(ctx context.Context, call Call, writes bool, run func() (*pb.ToolResult, error)) (*pb.ToolResult, error) {
	if refusal := s.approve(ctx, call, false); refusal != nil {
		return refusal, nil
	}
	result, err := func() (*pb.ToolResult, error) {
		if writes && !call.ReadOnly {
			return s.watched(ctx, call.ToolCall, run)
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

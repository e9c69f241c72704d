package api

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/models"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/project"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// ListPermissions says what each process may reach in a project, from the values that launch it.
func (s *Service) ListPermissions(ctx context.Context, req *apipb.ListPermissionsRequest) (*apipb.ListPermissionsResponse, error) {
	e := s.Equipment
	root, err := e.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	list, _, err := s.Equipment.Models(ctx, root)
	if err != nil {
		return nil, err
	}
	ready := list.Ready(ctx)
	plugins, err := e.Plugins(root)
	if err != nil {
		return nil, err
	}
	native, err := e.Native()
	if err != nil {
		return nil, err
	}
	guarded, err := s.inspect(ctx, root, req.GetSession())
	if err != nil {
		return nil, err
	}
	resp := &apipb.ListPermissionsResponse{Holders: []*apipb.Holder{s.hostHolder(list)}, Detected: project.Detected, Fallback: pb.AsError(native.Fallback)}
	if resp.Grants, err = guarded.Grants(); err != nil {
		return nil, err
	}
	for _, p := range plugins {
		confinement, err := e.Provider(p)
		if len(p.Tools)+len(p.Hooks)+len(p.Slash) > 0 {
			confinement, err = guarded.Confinement(ctx, p)
		} else if p.Permissions.Checkpoints {
			confinement, err = guarded.RecorderConfinement(ctx, p)
		}
		if err != nil {
			return nil, err
		}
		holder := describe(p, confinement)
		if holder.Hash, err = s.hashes.of(p); err != nil {
			return nil, err
		}
		if p.Bundled && confinement.Permissions.AnyProgram && !isUnconfined(holder) {
			addGrants(holder, resp.GetGrants(), e.Place(root))
		} else {
			addDeclared(holder, p, resp.GetGrants())
		}
		addEndpoints(holder, p, ready)
		resp.Holders = append(resp.Holders, holder)
	}
	servers, err := s.serverHolders(ctx, root)
	resp.Holders = append(append(resp.Holders, servers...), terminalHolder())
	return resp, err
}

func (s *Service) inspect(ctx context.Context, root, session string) (*guard.Session, error) {
	if session != "" {
		found, err := s.Store.Session(ctx, session)
		if err != nil {
			return nil, err
		}
		if live := s.Equipment.Session(found); live != nil {
			return live, nil
		}
		if root, err = s.Equipment.Folder(found); err != nil {
			return nil, err
		}
		session = found.GetId()
	}
	terms, _, err := s.Equipment.Terms(ctx, root)
	if err != nil {
		return nil, err
	}
	return s.Equipment.Inspect(root, session, terms)
}

func (s *Service) hostHolder(list *models.List) *apipb.Holder {
	host := &apipb.Holder{
		Name:     hostName,
		Group:    groupYours,
		Files:    []*apipb.FileAccess{fileAccess(policy.WhatSkep, policy.Write, "", s.Equipment.Folders.Private()...)},
		Network:  []*apipb.Reach{{Name: anyHost, Detail: "for the gateway, for sign-ins, and to look for local servers"}},
		Receives: []*apipb.Reach{{Name: conversation, Detail: "which it keeps"}},
		Programs: []string{"the plugins", "git, only to parse its config", "a command that you choose to run yourself, with all your rights"},
	}
	for _, p := range list.Providers {
		if source := p.KeySource(); source != "" {
			host.Secrets = append(host.Secrets, &apipb.Reach{Name: "the key of " + p.Name, Detail: "from " + source})
		}
	}
	return host
}

// commandBoundaries are those that matter only to a process that runs commands.
var commandBoundaries = []sandbox.Boundary{sandbox.Loopback, sandbox.Ports, sandbox.SharedFolders, sandbox.SharedCaches, sandbox.Runaways}

func describe(plug *plugin.Plugin, c plugin.Confinement) *apipb.Holder {
	p := c.Permissions
	holder := &apipb.Holder{Name: plug.Name, Group: groupOf(plug), Runner: c.Runner.Name(), Programs: p.Programs, Receives: handed(plug.Manifest)}
	for _, tool := range plug.Tools {
		holder.Tools = append(holder.Tools, tool.Name)
	}
	for _, gap := range c.Runner.Gaps() {
		forProject := gap.Boundary == sandbox.PrivateFiles || gap.Boundary == sandbox.ProtectedFiles
		if (p.AnyProgram || !slices.Contains(commandBoundaries, gap.Boundary)) && (plug.Permissions.Project != "" || !forProject) {
			holder.Gaps = append(holder.Gaps, &apipb.Gap{Boundary: string(gap.Boundary), Text: gap.Text})
		}
	}
	if p.Limits != (policy.Limits{}) {
		holder.Limits = []string{fmt.Sprintf("%d processes, %d MB of memory, %d MB of output", p.Limits.Processes, p.Limits.MemoryMB, p.Limits.OutputMB)}
	}
	addFiles := func(what string, access policy.Access, by string, paths ...string) {
		if len(paths) > 0 {
			holder.Files = append(holder.Files, fileAccess(what, access, by, paths...))
		}
	}
	if isUnconfined(holder) {
		addFiles(whatEverything, policy.Write, "your settings", "/")
		holder.Network, holder.Secrets, holder.Programs = []*apipb.Reach{{Name: anyHost}}, []*apipb.Reach{{Name: "all your secrets"}}, []string{"any"}
		return holder
	}
	for _, files := range p.Files {
		addFiles(files.What, files.Access, files.By, files.Paths...)
	}
	if !p.AnyProgram {
		return holder
	}
	has := func(boundary sandbox.Boundary) bool {
		return !slices.ContainsFunc(c.Runner.Gaps(), func(gap sandbox.Gap) bool { return gap.Boundary == boundary })
	}
	caches := map[bool][]string{}
	for _, cache := range p.Caches {
		shared := cache.Shared && has(sandbox.SharedCaches)
		caches[shared] = append(caches[shared], cache.Path)
	}
	addFiles(whatHome, policy.Write, "", p.Home, "/tmp")
	addFiles(whatSettings, policy.Read, "", slices.Sorted(maps.Keys(p.HomeFiles))...)
	addFiles(whatSharedCaches, policy.Read, "", caches[true]...)
	addFiles(whatOwnCaches, policy.Write, "", caches[false]...)
	holder.Programs = []string{"any that it can read"}
	if has(sandbox.Loopback) {
		holder.Network = []*apipb.Reach{{Name: "its own loopback", Own: true}}
	}
	return holder
}

func isUnconfined(holder *apipb.Holder) bool {
	return slices.ContainsFunc(holder.GetGaps(), func(gap *apipb.Gap) bool { return gap.GetBoundary() == string(sandbox.Everything) })
}

// addGrants adds what commands have been granted besides files.
func addGrants(holder *apipb.Holder, grants []*pb.Grant, at grant.Place) {
	for _, g := range grants {
		p := g.GetPermission()
		switch p.GetKind() {
		case grant.Net:
			holder.Network = append(holder.Network, &apipb.Reach{Name: p.GetTarget(), Detail: strings.Join(policy.PackageHosts(p.GetTarget()), ", "), By: g.GetBy()})
		case grant.Env:
			holder.Secrets = append(holder.Secrets, &apipb.Reach{Name: "$" + p.GetTarget(), By: g.GetBy()})
		case grant.Socket:
			holder.Programs = append(holder.Programs, at.Meaning(p))
		}
	}
}

// addDeclared adds the hosts and variables of a manifest. Its paths are among the permissions' files.
func addDeclared(holder *apipb.Holder, p *plugin.Plugin, grants []*pb.Grant) {
	addGrants(holder, grant.Declared(sdk.Permissions{Hosts: p.Permissions.Hosts, Env: p.Permissions.Env}), grant.Place{})
	if p.Permissions.GrantedHosts {
		holder.Network = append(holder.Network, &apipb.Reach{Name: "hosts that you grant", Detail: "you are asked as it needs one, unless you typed that very URL"})
		addGrants(holder, slices.DeleteFunc(slices.Clone(grants), func(g *pb.Grant) bool { return g.GetPermission().GetKind() != grant.Net }), grant.Place{})
	}
}

func addEndpoints(holder *apipb.Holder, p *plugin.Plugin, ready []*models.Model) {
	for _, api := range p.APIs {
		for _, m := range ready {
			if m.GetApi() == api.Name && m.URL != nil {
				holder.Network = append(holder.Network, &apipb.Reach{Name: m.Endpoint(), Detail: "through the gateway: " + strings.Join(api.Routes, ", ")})
			}
		}
	}
	holder.Network = slices.CompactFunc(holder.Network, func(a, b *apipb.Reach) bool { return proto.Equal(a, b) })
	if len(p.APIs) > 0 && len(holder.GetNetwork()) > 0 {
		holder.Receives = append(holder.Receives, &apipb.Reach{Name: conversation, Detail: "when you use one of its models"})
	}
}

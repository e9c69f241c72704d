package api

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/mcp"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk"
)

const groupServers = "MCP servers"

// serverHolders returns a row for each MCP server that may be started in the folder.
func (s *Service) serverHolders(ctx context.Context, folder string) (holders []*apipb.Holder, _ error) {
	c, err := s.Equipment.MCP.Open(ctx, folder)
	if err != nil {
		return nil, err
	}
	for _, server := range c.Usable() {
		// One that can't start holds nothing, and Settings says why.
		if holder, err := s.serverHolder(ctx, server, folder); err == nil {
			holders = append(holders, holder)
		}
	}
	return holders, nil
}

func (s *Service) serverHolder(ctx context.Context, server *mcp.Server, folder string) (*apipb.Holder, error) {
	entry, err := server.Filled()
	if err != nil {
		return nil, err
	}
	confinement, err := server.Confinement(ctx)
	if err != nil {
		return nil, err
	}
	asked := sdk.Permissions{Questions: true}
	if entry.Command != "" {
		asked.Project = sdk.Read // Its entry may name the project, so a runner's gaps there matter.
	}
	holder := describe(&plugin.Plugin{Manifest: &sdk.Manifest{Name: server.Holder(), Permissions: asked}}, confinement)
	holder.Group = groupServers
	holder.Receives = append(holder.Receives, &apipb.Reach{Name: toolCalls, Detail: "of its own tools"})
	for _, tool := range server.Record().GetListing().GetTools() {
		holder.Tools = append(holder.Tools, server.NameOf(tool.GetName()))
	}
	if address, err := url.Parse(entry.URL); err == nil && entry.URL != "" {
		holder.Network = append(holder.Network, &apipb.Reach{Name: address.Host, Detail: "through the gateway, which adds its headers and your sign-in"})
		return holder, nil
	}
	grants, err := server.Grants()
	addGrants(holder, grants, s.Equipment.Place(folder))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(server.Variables(), slices.Collect(maps.Keys(entry.Env))...)))) {
		holder.Secrets = append(holder.Secrets, &apipb.Reach{Name: "$" + name, By: "its entry"})
	}
	return holder, err
}

// serverPrompts lists those of the servers that may be started in the folder.
func (s *Service) serverPrompts(ctx context.Context, folder string) (prompts []*apipb.Resource) {
	c, err := s.Equipment.MCP.Open(ctx, folder)
	if err != nil {
		return nil // A run would say what is wrong.
	}
	for _, server := range c.Usable() {
		for _, prompt := range server.Record().GetListing().GetPrompts() {
			prompts = append(prompts, &apipb.Resource{
				Kind: "template", Command: "/" + server.NameOf(prompt.GetName()), Description: prompt.GetDescription(), Hint: mcp.Hint(prompt), Path: server.Source.Path(),
			})
		}
	}
	return prompts
}

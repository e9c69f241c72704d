package api

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/models"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
)

// ListPermissions says what each process may reach in a project, from the values that launch it.
func (s *Service) ListPermissions(_ context.Context, req *apipb.ListPermissionsRequest) (*apipb.ListPermissionsResponse, error) {
	project, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	list, _, err := s.Equipment.Choose(project, "")
	if list == nil {
		return nil, err
	}
	plugins, err := s.Equipment.Plugins()
	if err != nil {
		return nil, err
	}
	host := &apipb.Holder{
		Name:     "host",
		Files:    []*apipb.FileAccess{{What: "Skep's data", Access: string(policy.Write), Paths: s.Equipment.Folders.All()}},
		Network:  []string{"for the gateway"},
		Programs: []string{"the plugins below"},
	}
	for _, m := range list.Models {
		if source := m.KeySource(); source != "" {
			host.Secrets = append(host.Secrets, fmt.Sprintf("the key of %s, from %s", m.GetProvider(), source))
		}
	}
	host.Secrets = slices.Compact(host.Secrets)

	resp := &apipb.ListPermissionsResponse{Holders: []*apipb.Holder{host}}
	for _, p := range plugins {
		holder, err := s.holder(p, project, list)
		if err != nil {
			return nil, err
		}
		resp.Holders = append(resp.Holders, holder)
	}
	return resp, nil
}

func (s *Service) holder(p *plugin.Plugin, project string, list *models.List) (*apipb.Holder, error) {
	permissions, err := s.Equipment.Permissions(p, project)
	if err != nil {
		return nil, err
	}
	holder := &apipb.Holder{Name: p.Name, Runner: s.Runner, Programs: permissions.Programs}
	if holder.Hash, err = p.Hash(); err != nil {
		return nil, err
	}
	for _, tool := range p.Tools {
		holder.Tools = append(holder.Tools, tool.Name)
	}
	for _, files := range permissions.Files {
		holder.Files = append(holder.Files, &apipb.FileAccess{What: files.What, Access: string(files.Access), Paths: files.Paths})
	}
	if permissions.Home != "" {
		holder.Files = append(holder.Files, &apipb.FileAccess{
			What: "private and empty at first, in place of yours", Access: string(policy.Write), Paths: []string{permissions.Home, "/tmp"},
		})
	}
	if permissions.AnyProgram {
		holder.Programs, holder.Network = []string{"any that it can read"}, []string{"its own loopback"}
	}
	for _, api := range p.APIs {
		for _, m := range list.Models {
			if m.GetApi() == api.Name && m.URL != nil {
				holder.Network = append(holder.Network,
					fmt.Sprintf("%s through the gateway: %s", m.Endpoint(), strings.Join(api.Routes, ", ")))
			}
		}
	}
	holder.Network = slices.Compact(holder.Network)
	return holder, nil
}

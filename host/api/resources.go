package api

import (
	"context"
	"slices"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/resources"
)

// ListResources lists a project's instructions, skills and templates.
func (s *Service) ListResources(_ context.Context, req *apipb.ListResourcesRequest) (*apipb.ListResourcesResponse, error) {
	project, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	items, problems := resources.Load(s.Equipment.Folders.Config, s.Equipment.Place(project).Home, project).List()
	resp := &apipb.ListResourcesResponse{Problems: problems}
	for _, item := range items {
		resp.Resources = append(resp.Resources, &apipb.Resource{
			Kind: item.Kind, Command: item.Command, Description: item.Description, Hint: item.Hint, Path: item.Path,
		})
	}
	plugins, _ := s.Equipment.Plugins(project) // A run would say what is wrong.
	for _, p := range plugins {
		for _, command := range p.Slash {
			if !slices.ContainsFunc(items, func(item resources.Item) bool { return item.Command == "/"+command.Name }) {
				resp.Resources = append(resp.Resources, &apipb.Resource{
					Kind: "plugin", Command: "/" + command.Name, Description: command.Description, Hint: command.Hint, Path: p.Dir,
				})
			}
		}
	}
	return resp, nil
}

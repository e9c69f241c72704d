package api

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/resources"
	"github.com/skep-agent/skep/sdk"
)

// ListResources lists a project's instructions, skills and templates.
func (s *Service) ListResources(ctx context.Context, req *apipb.ListResourcesRequest) (*apipb.ListResourcesResponse, error) {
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
	plugins, _ := s.Equipment.Plugins(project)  // A run would say what is wrong.
	own, _ := s.Equipment.Folders.Load(project) // Likewise.
	for _, p := range plugins {
		for _, command := range p.Slash {
			if !slices.ContainsFunc(items, func(item resources.Item) bool { return item.Command == "/"+command.Name }) {
				resp.Resources = append(resp.Resources, offers(p, command, own.For(p.Name, p.Settings))...)
			}
		}
	}
	resp.Resources = append(resp.Resources, s.serverPrompts(ctx, project)...)
	return resp, nil
}

// offers returns a slash command once with each of its choices, or alone if it has none.
func offers(p *plugin.Plugin, command sdk.SlashSpec, settings sdk.Settings) (all []*apipb.Resource) {
	add := func(typed, description string) {
		all = append(all, &apipb.Resource{Kind: "plugin", Command: typed, Description: description, Hint: command.Hint, Path: p.Dir})
	}
	choices, _ := settings[command.Choices].(map[string]any)
	for _, word := range slices.Sorted(maps.Keys(choices)) {
		choice, _ := choices[word].(map[string]any)
		description, _ := choice["description"].(string)
		add("/"+command.Name+" "+word, cmp.Or(description, command.Description))
	}
	if all == nil {
		add("/"+command.Name, command.Description)
	}
	return all
}

package api

import (
	"context"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/models"
	"github.com/skep-agent/skep/sdk/pb"
)

// ListModels lists the models of the providers that are set up, and the providers that could be.
func (s *Service) ListModels(ctx context.Context, req *apipb.ListModelsRequest) (*apipb.ListModelsResponse, error) {
	list, preferred, err := s.Equipment.Models(ctx, req.GetProject())
	if err != nil {
		return nil, err
	}
	resp := &apipb.ListModelsResponse{Path: list.Folders.Models(), EnabledModels: list.Enabled}
	list.Measure(ctx)
	listed := list.Ready(ctx)
	anyReady := len(listed) > 0
	if req.GetAll() {
		listed = everyModel(list)
	}
	chosen, err := s.Equipment.Default(ctx, list, preferred)
	if err == nil {
		resp.DefaultModel = chosen.Ref()
	} else if anyReady {
		resp.Problem = pb.AsError(err)
	}
	if chosen != nil && !slices.Contains(listed, chosen) {
		listed = slices.Insert(listed, 0, chosen)
	}
	words := strings.Fields(strings.ToLower(req.GetSearch()))
	for _, m := range listed {
		text, enabled := strings.ToLower(m.Ref()+" "+m.GetName()), list.Enabled.Has(m)
		found := !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) && !m.Matches(word) })
		if found && (enabled || m == chosen || req.GetAll() || len(words) > 0) {
			resp.Models = append(resp.Models, &apipb.ModelStatus{
				Ref: m.Ref(), Model: m.Model, Endpoint: m.Endpoint(), Problem: m.Problem(),
				Enabled: enabled, Local: m.Local(), Featured: m == chosen || m.Featured(), LacksTools: m.LacksTools,
			})
		}
	}
	for _, p := range list.Providers {
		if p.TakesKey() || p.Found {
			status := s.providerStatus(p)
			status.Models = uint32(len(p.Models()))
			resp.Providers = append(resp.Providers, status)
		}
	}
	return resp, nil
}

func everyModel(list *models.List) (all []*models.Model) {
	for _, p := range list.Providers {
		all = append(all, p.Models()...)
	}
	return all
}

// EnableModels writes the user's "enabledModels", and perhaps their "model". It writes nothing if a part is wrong.
func (s *Service) EnableModels(ctx context.Context, req *apipb.EnableModelsRequest) (*apipb.EnableModelsResponse, error) {
	list, _, err := s.Equipment.Models(ctx, "")
	if err != nil {
		return nil, err
	}
	resp, ready := new(apipb.EnableModelsResponse), list.Ready(ctx)
	all, patterns := everyModel(list), list.Enabled
	for _, pattern := range req.GetPatterns() {
		listed := slices.Contains(patterns, pattern) || slices.Contains(patterns, "!"+pattern)
		if !listed && !slices.ContainsFunc(all, func(m *models.Model) bool { return m.Matches(pattern) }) {
			return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_UNKNOWN_MODEL, "No model matches %q.", pattern).
				WithFix("Give a provider, or a name from `skep models --all`. A * stands for any text, as in '*sonnet*'.")
		}
		patterns = patterns.With(pattern, !req.GetDisable(), all)
	}
	if ref := req.GetDefaultModel(); ref != "" {
		m, err := list.Find(ctx, ref)
		if err != nil {
			return nil, err
		}
		if problem := m.Problem(); problem != nil {
			return nil, problem
		}
		resp.DefaultModel, resp.Caution = m.Ref(), m.Caution()
		if err := list.Folders.Set(m.Ref(), "model"); err != nil {
			return nil, err
		}
	}
	resp.EnabledModels = patterns
	for _, m := range ready {
		if patterns.Has(m) {
			resp.Enabled++
		}
	}
	switch {
	case slices.Equal(patterns, list.Enabled):
		return resp, nil
	case len(patterns) == 0:
		return resp, list.Folders.Set(nil, "enabledModels")
	}
	return resp, list.Folders.Set([]string(patterns), "enabledModels")
}

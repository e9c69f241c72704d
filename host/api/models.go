package api

import (
	"context"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/models"
)

// ListModels lists the models in models.json.
func (s *Service) ListModels(_ context.Context, req *apipb.ListModelsRequest) (*apipb.ListModelsResponse, error) {
	list, chosen, err := s.Equipment.Choose(req.GetProject(), "")
	if list == nil {
		return nil, err
	}
	resp := &apipb.ListModelsResponse{Path: list.Path, Example: models.Example}
	if chosen != nil {
		resp.DefaultModel = chosen.Ref()
	}
	for _, m := range list.Models {
		resp.Models = append(resp.Models, &apipb.ModelStatus{Ref: m.Ref(), Model: m.Model, Endpoint: m.Endpoint(), Problem: m.Problem()})
	}
	return resp, nil
}

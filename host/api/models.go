package api

import (
	"context"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/models"
	"github.com/skep-agent/skep/sdk/pb"
)

// ListModels lists the models in models.json.
func (s *Service) ListModels(ctx context.Context, req *apipb.ListModelsRequest) (*apipb.ListModelsResponse, error) {
	list, chosen, err := s.Equipment.Choose(ctx, req.GetProject(), "")
	if list == nil {
		return nil, err
	}
	resp := &apipb.ListModelsResponse{Path: list.Path, Example: models.Example}
	if chosen != nil {
		resp.DefaultModel = chosen.Ref()
	} else if len(list.Models) > 0 {
		resp.Problem = pb.AsError(err)
	}
	for _, m := range list.Models {
		resp.Models = append(resp.Models, &apipb.ModelStatus{Ref: m.Ref(), Model: m.Model, Endpoint: m.Endpoint(), Problem: m.Problem()})
	}
	return resp, nil
}

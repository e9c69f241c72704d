package api

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// AddServer writes a new provider to models.json, and takes it out again unless all is well with it.
func (s *Service) AddServer(ctx context.Context, req *apipb.AddServerRequest) (*apipb.AddServerResponse, error) {
	name, id := strings.TrimSpace(req.GetName()), strings.TrimSpace(req.GetModel())
	if valid, _ := regexp.MatchString(`^[a-z0-9][a-z0-9._-]{0,39}$`, name); !valid || id == "" {
		return nil, pb.BadRequestf("A server needs a model, and a short name of small letters, digits and dashes.")
	}
	list, _, err := s.Equipment.Models(ctx, "")
	if err != nil {
		return nil, err
	}
	// A key that is stored under the name would go to the new address.
	if stored, err := s.keys().Places(); err != nil {
		return nil, err
	} else if list.Provider(name) != nil || stored[name] != "" {
		return nil, pb.BadRequestf("There is already a provider called %s.", name).WithFix("Give this one another name.")
	}
	model := map[string]any{"id": id}
	if window := req.GetContextWindow(); window > 0 {
		model["contextWindow"] = window
	}
	entry, err := json.Marshal(map[string]any{"api": req.GetApi(), "baseUrl": strings.TrimSpace(req.GetBaseUrl()), "models": []any{model}})
	if err != nil {
		return nil, err
	}
	file, ref := settings.Document{Name: list.Folders.Models()}, name+"/"+id
	if err := file.Set(entry, "providers", name); err != nil {
		return nil, err
	}
	if err = s.usable(ctx, ref); err == nil && req.GetKey() != "" {
		_, err = s.SetKey(ctx, &apipb.SetKeyRequest{Provider: name, Key: req.GetKey()})
	}
	if err != nil {
		// The usual advice is to mend the file.
		failure := pb.Setupf("%s", pb.AsError(err).GetMessage()).WithFix("Nothing was added. Mend that, and try again.")
		return nil, cmp.Or[error](file.Set(nil, "providers", name), failure)
	}
	return &apipb.AddServerResponse{Model: ref}, nil
}

func (s *Service) usable(ctx context.Context, ref string) error {
	list, _, err := s.Equipment.Models(ctx, "")
	if err != nil {
		return err
	}
	m, err := list.Find(ctx, ref)
	if err != nil {
		return err
	} else if problem := m.Problem(); problem != nil {
		return problem
	}
	return s.reach(ctx, m)
}

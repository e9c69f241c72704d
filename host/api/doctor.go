package api

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk/pb"
)

// Doctor tries each thing that a run needs, without spending a token.
func (s *Service) Doctor(ctx context.Context, _ *apipb.DoctorRequest) (*apipb.DoctorResponse, error) {
	resp := new(apipb.DoctorResponse)
	check := func(name, detail string, err error) {
		if err != nil {
			detail = ""
		}
		resp.Checks = append(resp.Checks, &apipb.Check{Name: name, Detail: detail, Problem: pb.AsError(err)})
	}
	check("database", s.Store.File(), s.Store.Check(ctx))
	_, err := os.Stat(s.Equipment.Folders.Log())
	check("log", s.Equipment.Folders.Log(), err)

	plugins, err := s.Equipment.Plugins()
	if err != nil {
		check("plugins", "", err)
		return resp, nil
	}
	for _, p := range plugins {
		check("plugin "+p.Name, "starts under "+s.Runner, s.tryPlugin(ctx, p))
	}
	detail, err := s.tryModel(ctx)
	check("model", detail, err)
	return resp, nil
}

func (s *Service) tryPlugin(ctx context.Context, p *plugin.Plugin) error {
	scratch, err := os.MkdirTemp("", "skep-doctor")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	project, err := filepath.EvalSymlinks(scratch)
	if err != nil {
		return err
	}
	instance := s.Equipment.Use(p, project, project)
	defer instance.Release()
	return instance.Ping(ctx)
}

func (s *Service) tryModel(ctx context.Context) (string, error) {
	_, m, err := s.Equipment.Choose("", "")
	if err != nil {
		return "", err
	}
	if _, err := m.Credentials(ctx); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	if err := s.Equipment.Gateway.Reach(ctx, m.URL); err != nil {
		return "", m.Advise(pb.AsError(err))
	}
	return fmt.Sprintf("%s: %s answers (no key was sent)", m.Ref(), m.Endpoint()), nil
}

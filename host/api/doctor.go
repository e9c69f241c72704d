package api

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/models"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk/pb"
)

// Doctor tries each thing that a run needs, without spending a token.
func (s *Service) Doctor(ctx context.Context, req *apipb.DoctorRequest) (*apipb.DoctorResponse, error) {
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

	root, _ := s.rootOrAll(req.GetProject()) // The model's check says what is wrong with it.
	plugins, err := s.Equipment.Plugins(root)
	if err != nil {
		check("plugins", "", err)
		return resp, nil
	}
	native, err := s.Equipment.Native()
	if err != nil {
		check("sandbox", "", err)
	} else {
		held, err := s.Equipment.Prove(ctx, native)
		detail := fmt.Sprintf("under %s a command can't %s", native.Name(), strings.Join(held, ", "))
		if fallback := pb.AsError(native.Fallback); fallback != nil {
			detail += fmt.Sprintf("\nIt holds less than bubblewrap: see `skep permissions`. %s %s", fallback.GetMessage(), fallback.GetFix())
		}
		check("sandbox", detail, err)
		for _, p := range plugins {
			check("plugin "+p.Name, "starts", s.tryPlugin(ctx, p))
		}
	}
	detail, err := s.tryModel(ctx, req.GetProject())
	check("model", detail, err)
	return resp, nil
}

func (s *Service) tryPlugin(ctx context.Context, p *plugin.Plugin) error {
	instance := s.Equipment.Supervisor.Use(s.Equipment.Apart(plugin.Spec{Plugin: p, Owner: "doctor" + p.Project}))
	defer instance.Stop()
	defer instance.Release()
	return instance.Ping(ctx)
}

func (s *Service) tryModel(ctx context.Context, project string) (string, error) {
	list, preferred, err := s.Equipment.Models(ctx, project)
	if err != nil {
		return "", err
	}
	m, err := s.Equipment.Default(ctx, list, preferred)
	if err != nil {
		return "", err
	}
	credentials, err := m.Credentials(ctx)
	if err == nil && credentials.Bearer != nil {
		_, err = credentials.Bearer(ctx)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s: %s answers (no key was sent)", m.Ref(), m.Endpoint()), s.reach(ctx, m)
}

// reach tries a model's server, with no key.
func (s *Service) reach(ctx context.Context, m *models.Model) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	if err := s.Equipment.Gateway.Reach(ctx, m.URL); err != nil {
		return m.Advise(pb.AsError(err))
	}
	return nil
}

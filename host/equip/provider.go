package equip

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/models"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Choose returns the model for a run: the one that ref names, or else the default.
// Project may be empty. If only the choice fails, it still returns the list.
func (e *Equipment) Choose(ctx context.Context, project, ref string) (*models.List, *models.Model, error) {
	list, preferred, err := e.Models(ctx, project)
	if err != nil {
		return nil, nil, err
	}
	var chosen *models.Model
	if ref == "" {
		chosen, err = e.Default(ctx, list, preferred)
	} else {
		chosen, err = list.Find(ctx, ref)
	}
	if err == nil {
		chosen.Measure(ctx)
	}
	return list, chosen, err
}

// Models returns the providers as a project has them, and the model that its settings prefer, if any.
func (e *Equipment) Models(ctx context.Context, project string) (_ *models.List, preferred string, _ error) {
	speakers, err := e.speakers(project)
	if err != nil {
		return nil, "", err
	}
	terms, request, err := e.Terms(ctx, project)
	if err != nil {
		return nil, "", err
	}
	_, _ = e.Native() // The host's start may bring keys from the login shell.
	sources := models.Sources{Folders: e.Folders, APIs: slices.Sorted(maps.Keys(speakers)), Enabled: terms.EnabledModels}
	if request.Trusted {
		sources.Addresses = request.Addresses
	}
	list, err := models.Load(sources)
	return list, terms.Model, err
}

// Default returns the model of a new session.
func (e *Equipment) Default(ctx context.Context, list *models.List, preferred string) (*models.Model, error) {
	chosen, err := list.Find(ctx, preferred)
	if failure := pb.AsError(err); failure.GetKind() == pb.ErrorKind_ERROR_KIND_UNKNOWN_MODEL {
		failure.Message += ` It is the "model" in settings.json.`
	}
	if err == nil && chosen.Incidental() {
		if own, _ := e.Folders.Load(""); own.Model != preferred {
			return nil, pb.Setupf("This project's model is %s, whose key would come from a variable that has other uses.", chosen.Ref()).
				WithFix("If you mean to use it, name it with --model, or run `skep auth login %s`.", chosen.GetProvider())
		}
	}
	return chosen, err
}

type speaker struct {
	plugin *plugin.Plugin
	api    sdk.API
}

// speakers returns the plugin for each API.
func (e *Equipment) speakers(project string) (map[string]speaker, error) {
	plugins, err := e.Plugins(project)
	speakers := map[string]speaker{}
	for _, p := range plugins {
		for _, api := range p.APIs {
			speakers[api.Name] = speaker{p, api}
		}
	}
	return speakers, err
}

// provider returns the instance that serves the model's endpoint. The key goes to its gateway, not to it.
func (e *Equipment) provider(ctx context.Context, project string, m *models.Model) (*plugin.Instance, error) {
	credentials, err := m.Credentials(ctx)
	if err != nil {
		return nil, err
	}
	speakers, err := e.speakers(project)
	if err != nil {
		return nil, err
	}
	p, api := speakers[m.GetApi()].plugin, speakers[m.GetApi()].api
	if p == nil {
		return nil, pb.Setupf("The plugin that speaks %q has been turned off or removed.", m.GetApi())
	}
	endpoint := gateway.Endpoint{URL: m.URL, Routes: api.Routes, Header: credentials.Header, Bearer: credentials.Bearer}
	endpoint.Secrets = append(slices.Concat(slices.Collect(maps.Values(credentials.Header))...), credentials.Key)
	if credentials.Key != "" && endpoint.Header.Get(api.KeyHeader) == "" {
		endpoint.Header.Set(api.KeyHeader, api.KeyPrefix+credentials.Key)
	}
	handler, err := e.Gateway.Handler(endpoint)
	if err != nil {
		return nil, fmt.Errorf("the %s plugin's manifest has a %w", p.Name, err)
	}
	// A changed address, key or sign-in gets a new process.
	owner := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, api.Name, m.URL, endpoint.Header, credentials.SignIn)))
	spec := e.Apart(plugin.Spec{Plugin: p, Owner: owner + p.Project, Project: p.Project})
	spec.Gateway = gateway.Beside(handler, spec.Gateway)
	return e.Supervisor.Use(spec), nil
}

// auditProvider notes a run's use of its model's server. It is done last, to keep a commit off the first request's path.
func (e *Equipment) auditProvider(s *pb.Session, m *models.Model) {
	if err := e.Store.Audit(context.Background(), &pb.AuditEntry{
		Project: s.GetProject(), Session: s.GetId(), Action: pb.AuditAction_AUDIT_ACTION_CONNECTED,
		Permission: &pb.Permission{Kind: pb.PermissionKind_PERMISSION_KIND_NET, Target: m.URL.Host}, Detail: "the model " + m.Ref(),
	}); err != nil {
		e.Log.Error("can't audit", "error", err)
	}
}

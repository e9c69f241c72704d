// Package equip gives a run its model, tools and instructions, from the user's settings and the plugins.
package equip

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"runtime"
	"time"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

//go:embed system.txt
var system string

// Equipment is all that runs are made from.
type Equipment struct {
	Folders settings.Folders
	// Install is the folder of Skep's programs.
	Install string
	// Plugins may fail, and then only what needs a plugin does.
	Plugins    func() ([]*plugin.Plugin, error)
	Supervisor *plugin.Supervisor
	Gateway    *gateway.Gateway
}

// Kit implements [session.Equip]. The provider and the tools start together,
// and each call waits for its own process alone.
func (e *Equipment) Kit(ctx context.Context, s *pb.Session, ref string) (*session.Kit, error) {
	if _, err := e.Root(s.GetProject()); err != nil {
		return nil, err
	}
	plugins, err := e.Plugins()
	if err != nil {
		return nil, err
	}
	_, chosen, err := e.Choose(s.GetProject(), cmp.Or(ref, s.GetModel()))
	if err != nil {
		return nil, err
	}
	provider, err := e.Provider(ctx, chosen)
	if err != nil {
		return nil, err
	}

	instances := []*plugin.Instance{provider}
	kit := &session.Kit{
		Model:   &model{&plugin.Conversation{Instance: provider, ID: s.GetId(), Model: chosen.Model}, chosen},
		System:  fmt.Sprintf(system, s.GetProject(), runtime.GOOS, s.GetCreated().AsTime().Format(time.DateOnly)),
		Backoff: agent.DefaultBackoff,
		Release: func() {
			for _, instance := range instances {
				instance.Release()
			}
		},
	}
	for _, p := range plugins {
		if len(p.Tools) == 0 {
			continue
		}
		instance := e.Use(p, s.GetId(), s.GetProject())
		instances = append(instances, instance)
		for _, tool := range p.Tools {
			kit.Tools = append(kit.Tools, &agent.Tool{Spec: tool.Spec(), Plugin: p.Name, ReadOnly: tool.ReadOnly, Call: instance.Call})
		}
	}
	return kit, nil
}

// Root returns the real path of a folder that can be a project.
func (e *Equipment) Root(path string) (string, error) { return machine.Root(path, e.Folders.All()) }

// Use returns the instance of a plugin that works on project for owner.
func (e *Equipment) Use(p *plugin.Plugin, owner, project string) *plugin.Instance {
	return e.Supervisor.Use(plugin.Spec{
		Plugin: p, Owner: owner,
		Permissions: func() (policy.Permissions, error) { return e.Permissions(p, project) },
	})
}

// Permissions returns what the plugin is launched with, in project or, if that is empty, as a provider.
func (e *Equipment) Permissions(p *plugin.Plugin, project string) (policy.Permissions, error) {
	facts, err := machine.Survey(p.Permissions, e.Folders.All(), project)
	if err != nil {
		return policy.Permissions{}, err
	}
	var opened *policy.Project
	if project != "" {
		opened = machine.Project(project, e.Install)
	}
	return policy.Resolve(policy.Request{Asked: p.Permissions, Dir: p.Dir, Machine: facts, Project: opened}), nil
}

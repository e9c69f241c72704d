package guard

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
)

// Apart completes the spec of a plugin that works with no project and no grant, as a provider or a strategy does.
func (g *Guard) Apart(spec plugin.Spec) plugin.Spec {
	spec.Caches = filepath.Join(g.Scratch, "caches", spec.Plugin.Name)
	spec.Confine = func(context.Context) (plugin.Confinement, error) { return g.Provider(spec.Plugin) }
	return g.connect(spec, nil)
}

// Provider returns how a plugin is confined when it is [Guard.Apart].
func (g *Guard) Provider(p *plugin.Plugin) (plugin.Confinement, error) {
	native, err := g.Native()
	if err != nil {
		return plugin.Confinement{}, err
	}
	request := policy.Request{Asked: p.Permissions, Dir: p.Dir, Declared: grant.Expand(grant.Declared(p.Permissions))}
	if !p.Bundled {
		own, _ := g.Folders.Load("") // A run would say what is wrong.
		request.Limits = limitsOf(p, own.Limits)
	}
	request.Machine, err = g.survey(p, "")
	return plugin.Confinement{Runner: native.Runner, Permissions: policy.Resolve(request)}, err
}

// survey returns what the plugin needs of the machine. A stranger's commands get none of the user's packages or settings.
func (g *Guard) survey(p *plugin.Plugin, project string) (policy.Machine, error) {
	m, err := machine.Survey(p.Permissions, g.Folders.Private(), project)
	if !p.Bundled {
		m.Libraries, m.Caches, m.HomeFiles = machine.Libraries(), unshared(m.Caches), nil
	}
	if err == nil && p.Interpreter != "" {
		err = machine.AddInterpreter(&m, p.Interpreter)
	}
	return m, err
}

func unshared(caches []policy.Cache) []policy.Cache {
	caches = slices.Clone(caches)
	for i := range caches {
		caches[i].Shared = false
	}
	return caches
}

// limitsOf returns the user's limits, with the defaults. Looking costs time, so Skep's own plugins have none but for commands.
func limitsOf(p *plugin.Plugin, set policy.Limits) policy.Limits {
	switch {
	case p.Permissions.Commands:
		return set.Or(defaultLimits())
	case p.Bundled:
		return policy.Limits{}
	}
	return set.Or(policy.Limits{Processes: 256, MemoryMB: totalMemoryMB() / 4, OutputMB: outputMB})
}

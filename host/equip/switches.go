package equip

import (
	"maps"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/mcp"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// switches works out which tools are on, from the settings and then the run's own choice.
func switches(plugins []*plugin.Plugin, set map[string]bool, chosen []string) (isOn func(tool string) bool, err error) {
	on := map[string]bool{recallSpec.GetName(): true}
	for _, p := range plugins {
		for _, tool := range p.Tools {
			on[tool.Name] = true
		}
	}
	// Which tools MCP servers have isn't known until they have run.
	served := func(tool string) bool { return strings.HasPrefix(tool, mcp.PluginName+"_") }
	othersServed := true
	known := slices.Sorted(maps.Keys(on))
	for name, value := range set {
		if slices.ContainsFunc(plugins, func(p *plugin.Plugin) bool { return p.Name == name }) && !slices.Contains(known, name) {
			return nil, pb.Setupf(`The "tools" in settings.json name %q, which is a plugin.`, name).WithFix("Name its tools. They are among %s.", strings.Join(known, ", "))
		}
		// A team's file may name a tool that only some have, but a misspelt one must not stay on unnoticed.
		if nearest := settings.Nearest(name, known); !slices.Contains(known, name) && nearest != "" {
			return nil, pb.Setupf(`The "tools" in settings.json name %q, and there is no such tool.`, name).WithFix("Did you mean %q?", nearest)
		}
		on[name] = value
	}
	// A name means that tool and no other, unless all that are named are to be left out.
	if slices.ContainsFunc(chosen, func(word string) bool { return !strings.HasPrefix(word, "-") }) {
		clear(on)
		othersServed = false
	}
	for _, word := range chosen {
		switch name, off := strings.CutPrefix(word, "-"); {
		case word == "none":
		case word == "all":
			othersServed = true
			for _, name := range known {
				on[name] = true
			}
		case slices.Contains(known, name), served(name):
			on[name] = !off
		default:
			return nil, pb.BadRequestf("There is no tool %q.", name).
				WithFix("The tools are %s.", strings.Join(known, ", "))
		}
	}
	return func(tool string) bool {
		value, named := on[tool]
		return value || !named && othersServed && served(tool)
	}, nil
}

// OwnTool returns the one tool that no plugin brings.
func OwnTool() *pb.ToolSpec { return recallSpec }

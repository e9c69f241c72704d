package equip

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/hook"
	"github.com/skep-agent/skep/host/mcp"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// enlist adds a plugin's hooks and slash commands to the run's. Use starts its process.
func (b *toolbox) enlist(p *plugin.Plugin, use func() guard.Tools) {
	if p.Hooks == nil && p.Slash == nil {
		return
	}
	b.hooked = append(b.hooked, &hook.Plugin{
		Manifest: p.Manifest,
		Run: func(ctx context.Context, h *pb.Hook, turns bool) (*pb.HookOutcome, error) {
			use()
			return b.guarded.Hook(ctx, p, h, caller{toolbox: b, plugin: p.Name, usual: p.Settings, mayTakeTurns: turns}.answer)
		},
	})
}

// Listens implements [session.Equipment].
func (e *Equipment) Listens(s *pb.Session, event sdk.Event) bool {
	plugins, _ := e.Plugins(s.GetProject()) // A run would say what is wrong.
	return slices.ContainsFunc(plugins, func(p *plugin.Plugin) bool { return hook.Listens(p.Manifest, event, "") })
}

// slash returns the plugin's command that the text starts with, or nil.
func (e *Equipment) slash(project, typed string) *pb.SlashCall {
	name, arguments := typed, ""
	if end := strings.IndexFunc(typed, unicode.IsSpace); end >= 0 {
		name, arguments = typed[:end], strings.TrimSpace(typed[end:])
	}
	if strings.HasPrefix(name, "/"+mcp.Prefix) {
		return &pb.SlashCall{Plugin: mcp.PluginName, Name: name[1:], Arguments: arguments}
	}
	plugins, _ := e.Plugins(project) // The run will say what is wrong.
	for _, p := range plugins {
		for _, command := range p.Slash {
			if "/"+command.Name == name {
				return &pb.SlashCall{Plugin: p.Name, Name: command.Name, Arguments: arguments}
			}
		}
	}
	return nil
}

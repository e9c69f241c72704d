package equip

import (
	"context"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/hook"
	"github.com/skep-agent/skep/host/mcp"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// openServers returns the tools of the run's MCP servers and their instructions, and takes on their prompts as slash commands.
func (b *toolbox) openServers(c *mcp.Config, terms *guard.Terms, isOn func(tool string) bool, window int) (tools []*agent.Tool, instructions string) {
	kit := c.Kit(mcp.Run{
		Guarded: b.guarded, IsOn: isOn, Window: window, ReadOnly: terms.Mode == pb.Mode_MODE_READ_ONLY,
		Ask:    func(ctx context.Context, q *pb.Question) pb.Choice { return terms.Ask(ctx, q) }, // Checkpoints have yet to wrap it.
		Answer: func(holder, call string) plugin.Answer { return caller{toolbox: b, plugin: holder, call: call}.answer },
		Finish: func(ctx context.Context, result *pb.ToolResult) { b.finish(ctx, nil, result) },
	})
	b.hooked = append(b.hooked, &hook.Plugin{
		Manifest: &sdk.Manifest{Name: mcp.PluginName},
		Run: func(ctx context.Context, h *pb.Hook, _ bool) (*pb.HookOutcome, error) {
			text, err := kit.Prompt(ctx, h.GetSlash())
			return &pb.HookOutcome{Text: &text, Refusal: pb.AsError(err).Advice()}, nil
		},
	})
	if kit == nil {
		return nil, ""
	}
	return kit.Tools()
}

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
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
)

//go:embed system.txt
var system string

const readOnly = "\nThis run is read-only: look, and plan, but change nothing.\n"

// Equipment is all that runs are made from.
type Equipment struct {
	*guard.Guard
	// Plugins may fail, and then only what needs a plugin does.
	Plugins func() ([]*plugin.Plugin, error)
}

// Kit implements [session.Equip]. The provider and the tools start together,
// and each call waits for its own process alone.
func (e *Equipment) Kit(ctx context.Context, order session.Order) (*session.Kit, error) {
	s := order.Session
	if _, err := e.Root(s.GetProject()); err != nil {
		return nil, err
	}
	plugins, err := e.Plugins()
	if err != nil {
		return nil, err
	}
	terms, _, err := e.Terms(ctx, s.GetProject())
	if err != nil {
		return nil, err
	}
	terms.Mode, terms.Ask = cmp.Or(order.Mode, terms.Mode), order.Ask
	_, chosen, err := e.Choose(ctx, s.GetProject(), order.Model)
	if failure := pb.AsError(err); failure.GetKind() == pb.ErrorKind_ERROR_KIND_UNKNOWN_MODEL && order.Model != "" && order.Model == s.GetModel() {
		failure.Message += " The session last ran with it, so name another."
	}
	if err != nil {
		return nil, err
	}
	guarded, err := e.Begin(s, terms)
	if err != nil {
		return nil, err
	}
	provider, err := e.provider(ctx, chosen)
	if err != nil {
		return nil, err
	}

	releases := []func(){provider.Release, guarded.End}
	kit := &session.Kit{
		Start:   &pb.RunStart{Model: chosen.Ref(), Mode: terms.Mode, Unconfined: terms.UnconfinedShell},
		Model:   &model{Conversation: &plugin.Conversation{Instance: provider, ID: s.GetId(), Model: chosen.Model}, setup: chosen},
		System:  fmt.Sprintf(system, s.GetProject(), runtime.GOOS, s.GetCreated().AsTime().Format(time.DateOnly)),
		Backoff: agent.DefaultBackoff,
		Release: func() {
			for _, release := range releases {
				release()
			}
			e.auditProvider(s, chosen)
		},
	}
	if terms.Mode == pb.Mode_MODE_READ_ONLY {
		kit.System += readOnly
	}
	for _, p := range plugins {
		if len(p.Tools) == 0 {
			continue
		}
		call, release := guarded.Use(p)
		releases = append(releases, release)
		for _, tool := range p.Tools {
			kit.Tools = append(kit.Tools, &agent.Tool{
				Spec: tool.Spec(), Plugin: p.Name, ReadOnly: tool.ReadOnly,
				Call: func(ctx context.Context, c *pb.ToolCall, output func(string)) (*pb.ToolResult, error) {
					return call(ctx, tool.ReadOnly, c, output)
				},
			})
		}
	}
	return kit, nil
}

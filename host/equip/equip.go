// Package equip gives a run its model, tools and instructions, from the user's settings and the plugins.
package equip

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/auth"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/hook"
	"github.com/skep-agent/skep/host/install"
	"github.com/skep-agent/skep/host/mcp"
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
	Library *install.Library
	MCP     *mcp.Servers
	SignIns auth.SignIns

	slots sync.Map // from a server's address to its *slot
}

// Plugins returns the bundled ones and those that are on in the folder's project. The folder may be empty.
// It may fail, and then only what needs a plugin does.
func (e *Equipment) Plugins(folder string) ([]*plugin.Plugin, error) {
	project, err := e.ProjectOf(context.Background(), folder)
	if err != nil {
		return nil, err
	}
	plugins, _, err := e.Library.In(project)
	return plugins, err
}

// Kit implements [session.Equipment]. The provider and the tools start together,
// and each call waits for its own process alone.
func (e *Equipment) Kit(ctx context.Context, order session.Order) (*session.Kit, error) {
	s := order.Session
	if _, err := e.Folder(s); err != nil {
		return nil, err
	}
	plugins, notices, err := e.Library.In(s.GetProject())
	if err != nil {
		return nil, err
	}
	terms, _, err := e.Terms(ctx, s.GetProject())
	if err != nil {
		return nil, err
	}
	terms.Mode = cmp.Or(order.Mode, terms.Mode)
	terms.Ask = func(ctx context.Context, question *pb.Question) pb.Choice {
		choice, _ := order.Run.Ask(ctx, question)
		return choice
	}
	isOn, err := switches(plugins, terms.Tools, order.Tools)
	if err != nil {
		return nil, err
	}
	m := e.model(ctx, s, order.Model, terms)
	memory, err := e.memory(s, m, terms)
	if err != nil {
		return nil, err
	}
	line := m.line(ctx, s.GetId(), cmp.Or(order.Thinking, terms.Thinking), order.Run.Emit)
	if !order.Quiet {
		if _, err := line.connect(); err != nil {
			return nil, err
		}
	}
	servers, mcpErr := e.MCP.Load(terms, s.GetProject(), s.Folder())
	guarded, err := e.Begin(s, terms)
	if err = cmp.Or(err, mcpErr); err != nil {
		line.release()
		return nil, err
	}
	freeSlot := func() {}
	occupy := sync.OnceFunc(func() {
		if m.slot != nil {
			freeSlot = m.slot.hold()
		}
	})

	box := &toolbox{Equipment: e, guarded: guarded, run: order.Run, resources: terms.Resources, settings: &terms.Settings, model: m, scribe: e.scribe(s, m, terms)}
	served, instructions := box.openServers(servers, terms, isOn, memory.Budget.Window)
	kit := &session.Kit{
		Start: &pb.RunStart{
			Model: m.ref, Mode: terms.Mode, Unconfined: terms.UnconfinedShell, Thinking: order.Thinking, Tools: order.Tools,
		},
		Model:    line.generate,
		Occupy:   occupy,
		Warnings: notices,
		Memory:   memory,
		Tools:    box.open(plugins, isOn, served),
		Notices:  servers.Notices(),
		System:   fmt.Sprintf(system, s.Folder(), runtime.GOOS, s.GetCreated().AsTime().Format(time.DateOnly)) + aboutWorktree(s.GetWorktree()),
		Backoff:  agent.DefaultBackoff,
		Limits:   agent.Limits{Steps: cmp.Or(order.Limits.Steps, terms.MaxSteps), Cost: cmp.Or(order.Limits.Cost, terms.MaxCost)},
		Release: func() {
			box.close()
			guarded.End()
			line.release()
			freeSlot()
		},
	}
	kit.Hooks = hook.Set{Plugins: box.hooked, Run: order.Run}
	kit.Tools = append(kit.Tools, &agent.Tool{
		Spec: recallSpec, Plugin: "host", ReadOnly: true, Off: !isOn(recallSpec.GetName()),
		Run: recall{e.Store, s.GetId(), order.Run, memory.Budget.Window}.call,
	})
	if terms.Mode == pb.Mode_MODE_READ_ONLY {
		kit.System += readOnly
	}
	kit.System += terms.Resources.Prompt(isOn("read")) + instructions
	for _, problem := range terms.Resources.Problems {
		kit.Notices = append(kit.Notices, strings.TrimSpace(problem.GetMessage()+" "+problem.GetFix()))
	}
	return kit, nil
}

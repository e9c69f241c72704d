package equip

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// usualWindow is taken for a model whose window isn't known. If that is too large, its server will say so.
const usualWindow = 128_000

func windowOf(m *pb.Model) int { return cmp.Or(int(m.GetContextWindow()), usualWindow) }

// Memory implements [session.Equipment]. It starts no process.
func (e *Equipment) Memory(ctx context.Context, s *pb.Session) (*session.Memory, error) {
	terms, _, err := e.Terms(ctx, s.GetProject())
	if err != nil {
		return nil, err
	}
	m := e.model(ctx, s, s.GetModel(), terms)
	if m.problem != nil {
		return nil, m.problem
	}
	return e.memory(s, m, terms)
}

func (e *Equipment) memory(s *pb.Session, m *model, terms *guard.Terms) (*session.Memory, error) {
	plugins, err := e.Plugins(s.GetProject())
	if err != nil {
		return nil, err
	}
	chosen, scribe := terms.Compaction, e.scribe(s, m, terms)
	mind := &session.Memory{
		Model: m.spec, Strategy: chosen.Strategy, Scribe: cmp.Or(chosen.Model, m.ref), Waits: scribe.waits,
		Budget: memory.Budget{Window: windowOf(m.spec), Reply: int(m.spec.GetMaxTokens()), Threshold: chosen.Threshold, Keep: chosen.KeepTokens},
	}
	strategies := map[string]*plugin.Plugin{}
	for _, p := range plugins {
		if p.Strategy {
			strategies[p.Name], mind.Strategies = p, append(mind.Strategies, p.Name)
		}
	}
	if !slices.Contains(mind.Strategies, chosen.Strategy) {
		return nil, pb.Setupf(`The "compaction.strategy" in settings.json is %q, and no such strategy is installed.`, chosen.Strategy).
			WithFix("Use %s.", cmp.Or(settings.Nearest(chosen.Strategy, mind.Strategies), "one of: "+strings.Join(mind.Strategies, ", ")))
	}
	mind.Propose = func(ctx context.Context, name string, task *pb.Task, meter session.Meter) (*pb.Proposal, error) {
		p := strategies[name]
		if p == nil {
			return nil, pb.Setupf("The %s strategy is not installed.", name)
		}
		// Each session has its own process, so a strategy can't carry one's words into another.
		instance := e.Supervisor.Use(e.Apart(plugin.Spec{Plugin: p, Owner: s.GetId(), Project: s.GetProject(), Session: s.GetId()}))
		defer instance.Release()
		if p.Permissions.Model {
			task.QuestionTokens = uint32(scribe.room(ctx))
		}
		return instance.Compact(ctx, task, func(ctx context.Context, question *pb.ModelQuestion) (string, error) {
			return scribe.ask(ctx, question, pb.ThinkingLevel_THINKING_LEVEL_LOW, meter)
		})
	}
	if terms.Titles && s.GetTitled() == pb.TitleSource_TITLE_SOURCE_UNSPECIFIED {
		mind.Title = scribe.title
	}
	return mind, nil
}

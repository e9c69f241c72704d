package api

import (
	"context"
	"slices"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// GetContext returns what the session's model would be sent now.
func (s *Service) GetContext(ctx context.Context, req *apipb.GetContextRequest) (*apipb.GetContextResponse, error) {
	view, err := s.view(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	resp := &apipb.GetContextResponse{
		Model: view.Memory.Model.Ref(), Strategy: view.Memory.Strategy, Strategies: view.Memory.Strategies,
		Usage: view.Usage(view.Memory.Budget), Pins: view.Facts(pb.FactKind_FACT_KIND_PINNED),
	}
	if req.GetWhole() {
		request := view.Request()
		resp.Prompt, resp.Messages = request.Prompt, request.Messages
	}
	return resp, nil
}

// Compare tries each strategy in turn, so that a server with one slot copes.
func (s *Service) Compare(ctx context.Context, req *apipb.CompareRequest) (*apipb.CompareResponse, error) {
	view, err := s.view(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	resp := &apipb.CompareResponse{Model: view.Memory.Scribe}
	for _, strategy := range view.Memory.Strategies {
		trial := &apipb.Trial{Strategy: strategy, Usage: &pb.Usage{}}
		trial.Compaction, err = view.Try(ctx, strategy, req.GetFocus(), session.Meter{Dry: !req.GetSpend(), Spent: func(usage *pb.Usage) {
			trial.Unspent = !req.GetSpend()
			trial.Usage.Input += uint32(usage.PromptTokens())
			trial.Usage.Output += usage.GetOutput()
			if usage.Cost != nil {
				trial.Usage.Cost = new(trial.GetUsage().GetCost() + usage.GetCost())
			}
		}})
		if trial.Problem = pb.AsError(err); trial.GetUnspent() {
			trial.Compaction, trial.Problem = nil, nil
		}
		resp.Trials = append(resp.Trials, trial)
	}
	return resp, context.Cause(ctx)
}

// SetStrategy chooses how a project's sessions make room, from their next run on.
func (s *Service) SetStrategy(_ context.Context, req *apipb.SetStrategyRequest) (*apipb.SetStrategyResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	plugins, err := s.Equipment.Plugins(root)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(plugins, func(p *plugin.Plugin) bool { return p.Strategy && p.Name == req.GetStrategy() }) {
		return nil, pb.BadRequestf("No strategy called %q is installed.", req.GetStrategy())
	}
	return &apipb.SetStrategyResponse{}, settings.SetProject(root, req.GetStrategy(), "compaction", "strategy")
}

func (s *Service) view(ctx context.Context, id string) (*session.View, error) {
	found, err := s.Store.Session(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.Sessions.View(ctx, found)
}

// Settle waits for a session's summary and title.
func (s *Service) Settle(ctx context.Context, req *apipb.SettleRequest) (*apipb.SettleResponse, error) {
	return &apipb.SettleResponse{}, s.Sessions.Settle(ctx, req.GetSession())
}

// Move makes another node the head.
func (s *Service) Move(ctx context.Context, req *apipb.MoveRequest) (*apipb.MoveResponse, error) {
	id, err := s.wholeID(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	node, err := s.Store.Node(ctx, id, req.GetNode())
	if err != nil {
		return nil, err
	}
	resp, to := new(apipb.MoveResponse), node.GetId()
	switch {
	case node.GetMark() != nil:
		return nil, pb.BadRequestf("Node %d is on no branch.", to).WithFix("`skep session tree` shows those that are.")
	case req.GetEdit() && node.Own() == nil:
		return nil, pb.BadRequestf("Node %d is not a message of yours, so it can't be edited.", to)
	case req.GetEdit():
		resp.Draft = node.Own()
		if to, err = s.Store.TurnStart(ctx, id, to); err != nil {
			return nil, err
		}
	default:
		// Going on from a run's last message would otherwise start a branch beside its end.
		const near = 8 // Only marks come between.
		after, _ := s.Store.Nodes(ctx, id, to, to+near)
		if i := slices.IndexFunc(after, func(next *pb.Node) bool { return next.GetRunEnd() != nil && next.GetParent() == to }); i >= 0 {
			to = after[i].GetId()
		}
	}
	var focus *string
	if req.GetSummarise() {
		focus = new(req.GetFocus())
	}
	resp.Head, err = s.Sessions.Move(ctx, id, to, focus)
	return resp, err
}

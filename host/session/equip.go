package session

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/sdk/pb"
)

// prepare gets the run its kit, and the context at head. What the choices leave unset stays as in the last run.
func (r *run) prepare(ctx context.Context, session *pb.Session, head uint32, chosen Choices, quiet bool) (err error) {
	s := r.sessions
	var path []*pb.Node
	var last *pb.RunStart
	if session.GetLast() > 0 {
		if path, err = s.store.Recent(ctx, session.GetId(), head); err != nil {
			return err
		}
		if last, err = s.store.Choices(ctx, session); err != nil {
			return err
		}
	}
	chosen.Model, chosen.Mode, chosen.Thinking = cmp.Or(chosen.Model, last.GetModel()), cmp.Or(chosen.Mode, last.GetMode()), cmp.Or(chosen.Thinking, last.GetThinking())
	if chosen.Tools == nil {
		chosen.Tools = last.GetTools()
	}
	r.order = Order{Session: session, Choices: chosen, Quiet: quiet, Run: r}
	if r.own, err = s.equipment.Kit(r.ctx, r.order); err != nil {
		return err
	}
	r.kit, r.context, r.budget = r.own, memory.Of(path, r.own.Memory.Model), r.own.Memory.Budget
	return nil
}

// equip has the run go on with a model and a mode, which for a plugin's turn may not be its own.
func (r *run) equip(ctx context.Context, model string, mode pb.Mode) error {
	if model == r.kit.Start.GetModel() && mode == r.kit.Start.GetMode() {
		return nil
	}
	head, err := r.Head()
	if err != nil {
		return err
	}
	path, err := r.sessions.store.Recent(ctx, r.journal.session, head)
	if err != nil {
		return err
	}
	order := r.order
	order.Model, order.Mode, order.Quiet = model, mode, false
	kit, err := r.sessions.equipment.Kit(r.ctx, order)
	if err != nil {
		return err
	}
	r.returnKit()
	r.kit, r.context, r.budget, r.agent.Tools = kit, memory.Of(path, kit.Memory.Model), kit.Memory.Budget, kit.Tools
	r.log(r.briefing()...)
	return nil
}

// returnKit releases the kit of a turn. The run's own lasts to its end, since that holds the plugin whose turn it is.
func (r *run) returnKit() {
	if r.kit != r.own {
		r.kit.Release()
	}
}

func (r *run) prompt() *pb.Prompt {
	prompt := &pb.Prompt{System: r.kit.System + r.instructions}
	for _, tool := range r.kit.Tools {
		if !tool.Off {
			prompt.Tools = append(prompt.Tools, tool.Spec)
		}
	}
	return prompt
}

// briefing returns the nodes that bring the prompt up to date.
func (r *run) briefing() (nodes []*pb.Node) {
	for ; r.kit == r.own && len(r.kit.Warnings) > 0; r.kit.Warnings = r.kit.Warnings[1:] {
		nodes = append(nodes, noticeNode(r.kit.Warnings[0]))
	}
	prompt := r.prompt()
	if proto.Equal(prompt, r.context.Prompt()) {
		return nodes
	}
	nodes = append(nodes, &pb.Node{Kind: &pb.Node_Prompt{Prompt: prompt}})
	if r.kit == r.own {
		for _, notice := range r.kit.Notices {
			nodes = append(nodes, noticeNode(notice))
		}
	}
	return nodes
}

package session

import (
	"context"

	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/sdk/pb"
)

// generate is the run's [agent.Model]. It makes room first. If the provider still refuses
// the conversation, it tries a smaller or a mended one, and logs the repairs only of one that is taken.
func (r *run) generate(ctx context.Context, add func(*pb.Delta) error) (*pb.Finish, error) {
	if r.mishap != nil {
		r.log(noticeNode(r.mishap.Error()))
		r.mishap = nil
	}
	if err := r.own.Hooks.Context(ctx, r.context); err != nil {
		return nil, err
	}
	if err := r.makeRoom(ctx); err != nil {
		return nil, err
	}
	r.Emit(&pb.Event{Kind: &pb.Event_Context{Context: r.context.Usage(r.budget)}})
	begun := false
	send := func(request *memory.Request) (*pb.Finish, error) {
		return r.kit.Model(ctx, request, func(delta *pb.Delta) error {
			begun = true
			return add(delta)
		})
	}
	finish, refusal := send(r.context.Request())
	if pb.AsError(refusal).GetKind() == pb.ErrorKind_ERROR_KIND_OVERFLOW && !begun && r.shrink() == nil {
		finish, refusal = send(r.context.Request())
	}
	if refusal == nil || begun {
		return finish, refusal
	}
	for repairs, request := range r.context.Mended(pb.AsError(refusal)) {
		if request.Tokens > r.budget.Window {
			continue
		}
		finish, err := send(request)
		if err == nil {
			for _, repair := range repairs {
				r.log(&pb.Node{Kind: &pb.Node_Repair{Repair: repair}})
			}
		}
		if begun || pb.AsError(err).GetKind() != pb.AsError(refusal).GetKind() {
			return finish, err
		}
	}
	return finish, refusal
}

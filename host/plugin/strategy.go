package plugin

import (
	"context"
	"time"

	"github.com/skep-agent/skep/sdk/pb"
)

// maxQuestions is several times what the longest backlog needs. It stops a strategy that would spend without end.
const maxQuestions = 64

// Compact has a strategy make a proposal, and answers its questions with ask. One that takes too long is ended.
func (i *Instance) Compact(ctx context.Context, task *pb.Task, ask func(context.Context, *pb.ModelQuestion) (string, error)) (*pb.Proposal, error) {
	p, err := i.ready(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	left := i.supervisor.timing.Strategy
	hung := time.AfterFunc(left, func() {
		cancel(pb.Errorf(pb.ErrorKind_ERROR_KIND_CRASH, "The %s plugin gave no proposal within %v.", i.spec.Plugin.Name, i.supervisor.timing.Strategy))
		i.Stop()
	})
	defer hung.Stop()
	stream, err := pb.NewStrategyServiceClient(p.conn).Compact(ctx)
	if err != nil {
		return nil, i.explain(ctx, p, err)
	}
	next := &pb.CompactRequest{Kind: &pb.CompactRequest_Task{Task: task}}
	for range maxQuestions + 1 {
		began := time.Now()
		_ = stream.Send(next) // Recv has the cause of a failure.
		resp, err := stream.Recv()
		if err != nil {
			return nil, i.explain(ctx, p, err)
		}
		if resp.GetHostCall() == nil {
			i.succeeded()
			return resp.GetProposal(), nil
		}
		hung.Stop()
		left -= time.Since(began)
		var text string
		if i.spec.Plugin.Permissions.Model {
			text, err = ask(ctx, resp.GetHostCall().GetModel())
		} else {
			err = pb.Setupf(`Its manifest doesn't have the "model" permission.`)
		}
		next = &pb.CompactRequest{Kind: &pb.CompactRequest_Reply{Reply: &pb.HostReply{Text: text, Error: pb.AsError(err)}}}
		hung.Reset(left)
	}
	return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_UNSPECIFIED, "The %s plugin asked the model more than %d questions.", i.spec.Plugin.Name, maxQuestions)
}

package plugin

import (
	"context"
	"math"

	"google.golang.org/grpc"

	"github.com/skep-agent/skep/sdk/pb"
)

// Compact has a strategy make a proposal, and answers its questions with ask.
func (i *Instance) Compact(ctx context.Context, task *pb.Task, ask func(context.Context, *pb.ModelQuestion) (string, error)) (*pb.Proposal, error) {
	resp, err := dialogue[pb.CompactRequest, pb.CompactResponse]{
		open: func(ctx context.Context, conn *grpc.ClientConn) (pb.StrategyService_CompactClient, error) {
			return pb.NewStrategyServiceClient(conn).Compact(ctx)
		},
		first: &pb.CompactRequest{Kind: &pb.CompactRequest_Task{Task: task}},
		asked: (*pb.CompactResponse).GetHostCall,
		reply: func(reply *pb.HostReply) *pb.CompactRequest {
			return &pb.CompactRequest{Kind: &pb.CompactRequest_Reply{Reply: reply}}
		},
		patience: i.supervisor.timing.Strategy,
	}.hold(ctx, i, func(ctx context.Context, call *pb.HostCall) (*pb.HostReply, error) {
		if call.GetModel() == nil {
			return nil, pb.BadRequestf("A strategy works in the background, and can only ask a model.")
		}
		text, err := ask(ctx, call.GetModel())
		return &pb.HostReply{Text: text}, err
	})
	return resp.GetProposal(), err
}

// Hook takes a hook or a slash command to its outcome.
func (i *Instance) Hook(ctx context.Context, hook *pb.Hook, answer Answer) (*pb.HookOutcome, error) {
	patience := i.supervisor.timing.Hook
	if hook.GetSlash() != nil {
		patience = math.MaxInt64 // The user asked for it, and can stop it.
	}
	resp, err := dialogue[pb.RunRequest, pb.RunResponse]{
		open: func(ctx context.Context, conn *grpc.ClientConn) (pb.HookService_RunClient, error) {
			return pb.NewHookServiceClient(conn).Run(ctx)
		},
		first: &pb.RunRequest{Kind: &pb.RunRequest_Hook{Hook: hook}},
		asked: (*pb.RunResponse).GetHostCall,
		reply: func(reply *pb.HostReply) *pb.RunRequest {
			return &pb.RunRequest{Kind: &pb.RunRequest_Reply{Reply: reply}}
		},
		patience: patience,
	}.hold(ctx, i, answer)
	if err == nil && resp.GetOutcome() == nil {
		err = pb.Errorf(pb.ErrorKind_ERROR_KIND_UNSPECIFIED, "The %s plugin ended a hook with no outcome.", i.spec.Plugin.Name)
	}
	return resp.GetOutcome(), err
}

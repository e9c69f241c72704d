package sdk

import (
	"context"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Strategy proposes how to make a conversation smaller. The host checks the proposal, and adds
// the ledger and the user's own words whatever it says. A nil proposal changes nothing.
type Strategy func(ctx context.Context, task *pb.Task, ask Ask) (*pb.Proposal, error)

// Ask is [Host.Model], the one host call that a strategy can make.
type Ask func(system, text string) (string, error)

type strategyService struct {
	pb.UnimplementedStrategyServiceServer
	strategy Strategy
}

func (s *strategyService) Compact(stream pb.StrategyService_CompactServer) error {
	req, err := stream.Recv()
	if err != nil {
		return err
	}
	host := &Host{exchange: func(call *pb.HostCall) (*pb.HostReply, error) {
		_ = stream.Send(&pb.CompactResponse{Kind: &pb.CompactResponse_HostCall{HostCall: call}}) // Recv has the cause of a failure.
		req, err := stream.Recv()
		return req.GetReply(), err
	}}
	proposal, err := s.strategy(stream.Context(), req.GetTask(), host.Model)
	if err != nil {
		return err
	}
	if proposal == nil {
		proposal = new(pb.Proposal)
	}
	proposal.Summary = pb.ValidText(proposal.GetSummary())
	return stream.Send(&pb.CompactResponse{Kind: &pb.CompactResponse_Proposal{Proposal: proposal}})
}

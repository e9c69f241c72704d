package plugin

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/skep-agent/skep/sdk/pb"
)

// Worktrees returns the client of an instance that makes and merges worktrees.
func (i *Instance) Worktrees() pb.WorktreeServiceClient {
	return pb.NewWorktreeServiceClient(refusing{i: i})
}

// refusing makes calls that the plugin may refuse, with an Error of its own as the status's detail.
type refusing unary

func (r refusing) Invoke(ctx context.Context, method string, req, resp any, options ...grpc.CallOption) error {
	p, err := r.i.ready(ctx)
	if err != nil {
		return err
	}
	if err = p.conn.Invoke(ctx, method, req, resp, options...); err == nil {
		return nil
	}
	for _, detail := range status.Convert(err).Details() {
		if refusal, ok := detail.(*pb.Error); ok {
			return refusal
		}
	}
	return r.i.explain(ctx, p, err)
}

package api

import (
	"context"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/checkpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

// SuggestFiles completes an @ mention.
func (c *Changes) SuggestFiles(ctx context.Context, req *apipb.SuggestFilesRequest) (*apipb.SuggestFilesResponse, error) {
	const limit, maxTyped = 30, 4096
	if len(req.GetTyped()) > maxTyped {
		return new(apipb.SuggestFilesResponse), nil
	}
	s := &pb.Session{Project: req.GetProject()}
	if req.GetSession() != "" {
		var err error
		if s, err = c.Store.Session(ctx, req.GetSession()); err != nil {
			return nil, err
		}
	}
	var found *pb.SuggestResponse
	_, err := c.review(ctx, s, func(r checkpoint.Review) (err error) {
		found, err = r.Suggest(ctx, &pb.SuggestRequest{Terms: r.Terms, Typed: req.GetTyped(), Afresh: req.GetAfresh(), Limit: limit})
		return err
	})
	return &apipb.SuggestFilesResponse{Paths: found.GetPaths()}, err
}

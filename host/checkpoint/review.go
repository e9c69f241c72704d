package checkpoint

import (
	"context"
	"errors"

	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Review is the workspace, for calls that change nothing in the project.
type Review struct {
	pb.WorkspaceServiceClient
	Terms *pb.CheckpointTerms
	// Home has the user's git settings, and Branch is git's.
	Home   map[string][]byte
	Branch string
}

// Review runs read beside the recording of calls, so that a step never waits for a diff.
func (r *Recorder) Review(ctx context.Context, limits settings.Checkpoints, read func(Review) error) error {
	r.reviews.Add(1)
	defer r.reviews.Add(-1)
	for again := true; ; again = false {
		review := Review{Home: map[string][]byte{}}
		err := r.with(ctx, func() (err error) {
			if err := r.refresh(ctx, limits); err != nil {
				return err
			}
			for name, text := range r.facts.HomeFiles {
				review.Home[name] = []byte(text)
			}
			review.Terms, review.Branch = r.terms, r.branch()
			review.WorkspaceServiceClient, err = r.wake(ctx)
			return err
		})
		if err == nil {
			err = read(review)
		}
		if !again || !errors.Is(err, plugin.ErrReplaced) {
			return err
		}
	}
}

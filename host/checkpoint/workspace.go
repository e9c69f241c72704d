package checkpoint

import (
	"context"
	"time"

	"github.com/skep-agent/skep/sdk/pb"
)

// linger is how long the workspace waits for more work. A rest frees its memory, and costs the next change a launch.
const linger = time.Minute

// wake returns the workspace, held to the facts of the last refresh. Like all here, it needs the turn.
func (r *Recorder) wake(ctx context.Context) (pb.WorkspaceServiceClient, error) {
	r.restAt = time.Now().Add(linger)
	if r.workspace == nil {
		r.workspace, r.held = r.project.Use(), r.facts
		r.project.Go(r.mind)
	}
	// An update may take a new process, which wouldn't know how a call found the files. Till then, the terms guard them.
	if r.held != r.facts && len(r.open) == 0 {
		confinement, err := r.project.Confine(ctx)
		if err != nil {
			return nil, err
		}
		r.workspace.Update(ctx, confinement.Permissions)
		r.held = r.facts
	}
	return r.workspace.Workspace(), nil
}

// mind has the workspace copy and prune, in slices between which calls get their turn, and at last rest.
func (r *Recorder) mind() {
	ctx := r.project.Context
	for awake := true; awake && ctx.Err() == nil; {
		var pause time.Duration
		_ = r.with(ctx, func() error {
			if r.untended {
				resp, _ := r.workspace.Workspace().Tend(ctx, &pb.TendRequest{Terms: r.terms}) // The next look finds the work still undone.
				r.untended = resp.GetUntended()
			} else if r.reviews.Load() > 0 {
				pause = time.Second
			} else if pause = time.Until(r.restAt); pause <= 0 {
				r.rest(ctx)
				awake = false
			}
			return nil
		})
		select {
		case <-time.After(min(pause, time.Second)):
		case <-ctx.Done():
		}
	}
}

func (r *Recorder) rest(ctx context.Context) {
	if r.known {
		resp, err := r.workspace.Workspace().Rest(ctx, &pb.RestRequest{Terms: r.terms})
		r.known = err == nil && resp.GetSaved()
	}
	r.workspace.Stop()
	r.workspace.Release()
	r.workspace = nil
}

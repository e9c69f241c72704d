package api

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/checkpoint"
	"github.com/skep-agent/skep/host/equip"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
)

// Changes implements [apipb.ChangesServiceHandler].
type Changes struct {
	*Service

	mu      sync.Mutex
	records map[string]*checkpoint.Record // by session
}

func (c *Changes) recordOf(session string) *checkpoint.Record {
	const maxRecords = 16
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.records[session] == nil {
		if c.records == nil || len(c.records) == maxRecords {
			c.records = map[string]*checkpoint.Record{}
		}
		c.records[session] = new(checkpoint.Record)
	}
	return c.records[session]
}

// review runs read with the workspace of the session's project, and returns its recorder.
func (c *Changes) review(ctx context.Context, s *pb.Session, read func(checkpoint.Review) error) (*checkpoint.Recorder, error) {
	plugins, err := c.Equipment.Library.Bundled()
	if err != nil {
		return nil, err
	}
	workspace := equip.Workspace(plugins)
	if workspace == nil {
		return nil, pb.Setupf("The workspace plugin is missing.").WithFix("Build Skep again with `make build`.")
	}
	root, err := c.Equipment.Folder(s)
	if err != nil {
		return nil, err
	}
	guarded, err := c.inspect(ctx, root, "")
	if err != nil {
		return nil, err
	}
	recorder, limits := guarded.Recorder(workspace)
	return recorder, recorder.Review(ctx, limits, read)
}

// ListChanges lists the files that a turn or the session changed, or that differ from git's HEAD.
func (c *Changes) ListChanges(ctx context.Context, req *apipb.ListChangesRequest) (*apipb.ListChangesResponse, error) {
	s, err := c.Store.Session(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	var run checkpoint.Run
	turn, tree := req.GetScope() == apipb.ChangeScope_CHANGE_SCOPE_TURN, req.GetScope() == apipb.ChangeScope_CHANGE_SCOPE_TREE
	if turn {
		run, err = c.recordOf(s.GetId()).Turn(ctx, c.Store, s, cmp.Or(req.GetNode(), s.GetHead()))
	} else if !tree {
		run, err = c.recordOf(s.GetId()).Session(ctx, c.Store, s)
	}
	resp := &apipb.ListChangesResponse{Turn: run.Title, Changes: new(pb.Changes)}
	if err == nil && (tree || run.Deeds != nil) {
		_, err = c.review(ctx, s, func(r checkpoint.Review) error {
			compared, err := r.Compare(ctx, &pb.CompareRequest{Terms: r.Terms, Deeds: run.Deeds, Undone: turn, Home: r.Home})
			resp.Changes, resp.NoRepository, resp.Branch = cmp.Or(compared.GetChanges(), resp.GetChanges()), compared.GetChanges() == nil, r.Branch
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if run.Unknown != nil {
		resp.Changes.Notes = append(resp.Changes.Notes, fmt.Sprintf("What %d of the calls changed is unknown: %s.", len(run.Unknown), run.Unknown[0]))
	}
	resp.Files = uint32(len(resp.GetChanges().GetFiles())) + resp.GetChanges().GetMore()
	for _, file := range resp.GetChanges().GetFiles() {
		resp.Added, resp.Removed = resp.GetAdded()+file.GetAdded(), resp.GetRemoved()+file.GetRemoved()
	}
	if req.GetBrief() {
		resp.Changes = nil
	}
	return resp, nil
}

// GetDiff returns the lines of a file that was listed.
func (c *Changes) GetDiff(ctx context.Context, req *apipb.GetDiffRequest) (*apipb.GetDiffResponse, error) {
	s, err := c.Store.Session(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	var diff *pb.DiffResponse
	_, err = c.review(ctx, s, func(r checkpoint.Review) (err error) {
		diff, err = r.Diff(ctx, &pb.DiffRequest{Terms: r.Terms, File: req.GetFile()})
		return err
	})
	if diff.GetRefusal() != "" {
		return nil, pb.BadRequestf("It isn't shown, since %s.", diff.GetRefusal())
	}
	return &apipb.GetDiffResponse{Diff: diff.GetDiff()}, err
}

// Revert is logged as a rewind of one file, and before that is touched, so it is undone like any other.
func (c *Changes) Revert(ctx context.Context, req *apipb.RevertRequest) (*apipb.RevertResponse, error) {
	s, err := c.Store.Session(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	file, resp := req.GetFile(), new(apipb.RevertResponse)
	refuse := func(why string) error {
		return pb.BadRequestf("%q wasn't reverted: %s.", file.GetPath(), why).WithFix("Look at it as it is now, and try again.")
	}
	if file.GetFixed() != "" {
		return nil, pb.BadRequestf("%s", file.GetFixed())
	}
	return resp, c.Sessions.Edit(ctx, s.GetId(), func(ctx context.Context, e *session.Editor) error {
		var planned *pb.PlanRevertResponse
		recorder, err := c.review(ctx, s, func(r checkpoint.Review) (err error) {
			planned, err = r.PlanRevert(ctx, &pb.PlanRevertRequest{Terms: r.Terms, File: file, Hunk: req.GetHunk()})
			return err
		})
		if err != nil {
			return err
		} else if planned.GetRefusal() != "" {
			return refuse(planned.GetRefusal())
		}
		mark := rewindMark(&pb.Rewind{Files: &pb.Checkpoint{Kept: planned.GetPlan()}})
		if err := e.Append(mark); err != nil {
			return err
		}
		applied, err := recorder.Apply(context.WithoutCancel(ctx), planned.GetPlan())
		if err != nil {
			return err
		} else if left := applied.GetLeft(); left != nil {
			return pb.BadRequestf("%q wasn't reverted: %s.", left[0].GetPath(), left[0].GetWhy()).
				WithFix("If a part of it was, `skep session rewind --undo %d` brings that back.", mark.GetId())
		}
		resp.Rewind = mark.GetId()
		return e.Append(asideNode(reverted(file, planned.GetLine())))
	})
}

// reverted tells the model. The line is that of a hunk, if only that went.
func reverted(file *pb.ChangedFile, line uint32) string {
	what := fmt.Sprintf("reverted the changes to %q", file.GetPath())
	switch {
	case line > 0:
		what = fmt.Sprintf("reverted the change near line %d of %q", line, file.GetPath())
	case file.GetFrom() != nil:
		what += fmt.Sprintf(", which is again at %q", file.GetFrom())
	case file.GetBefore() == nil:
		what += ", which deleted it"
	}
	return fmt.Sprintf("The user %s. Read it again before you rely on it.", what)
}

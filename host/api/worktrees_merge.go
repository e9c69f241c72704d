package api

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
)

// apart returns a session that has a worktree, and what to work on that with.
func (s *Service) apart(ctx context.Context, id string) (*pb.Session, guard.Worktrees, error) {
	found, err := s.findSession(ctx, id)
	if err != nil {
		return nil, guard.Worktrees{}, err
	} else if found.GetWorktree() == nil {
		return nil, guard.Worktrees{}, pb.BadRequestf("The session %s works in its project's folder, and has no worktree.", found.GetId()).
			WithFix("`skep run --worktree` starts one that has.")
	}
	worktrees, err := s.Equipment.Worktrees()
	return found, worktrees, err
}

// whileIdle runs do while no session of a worktree can run, and then has each append the node that it returns, if any.
func (s *Service) whileIdle(ctx context.Context, tree *pb.Worktree, do func([]*pb.Session) (note func() *pb.Node, err error)) error {
	sessions, err := s.Store.SessionsIn(ctx, tree)
	if err != nil {
		return err
	}
	var note func() *pb.Node
	var hold func(rest []*pb.Session) error
	hold = func(rest []*pb.Session) (err error) {
		if len(rest) == 0 {
			note, err = do(sessions)
			return err
		}
		return s.Sessions.Edit(ctx, rest[0].GetId(), func(_ context.Context, e *session.Editor) error {
			if err := hold(rest[1:]); err != nil || note == nil {
				return err
			}
			return e.Append(note())
		})
	}
	// In one order, or two callers could each wait for the other.
	slices.SortFunc(sessions, func(a, b *pb.Session) int { return cmp.Compare(a.GetId(), b.GetId()) })
	defer s.Sessions.Announce()
	return hold(sessions)
}

func aside(format string, args ...any) func() *pb.Node {
	return func() *pb.Node { return asideNode(pb.ValidText(fmt.Sprintf(format, args...))) }
}

func commitMessage(s *pb.Session, typed string) string {
	return cmp.Or(strings.TrimSpace(typed), s.GetTitle(), "Work on "+s.GetWorktree().GetBranch())
}

// MergeWorktree previews a merge, or carries one out.
func (s *Service) MergeWorktree(ctx context.Context, req *apipb.MergeWorktreeRequest) (*apipb.MergeWorktreeResponse, error) {
	found, worktrees, err := s.apart(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	if _, err := s.Equipment.Folder(found); err != nil {
		return nil, err
	}
	tree, resp := found.GetWorktree(), new(apipb.MergeWorktreeResponse)
	if req.GetPlan() == "" {
		resp.Plan, err = worktrees.Preview(ctx, tree)
		return resp, err
	}
	return resp, s.whileIdle(ctx, tree, func([]*pb.Session) (func() *pb.Node, error) {
		merged, traps, err := worktrees.Merge(ctx, tree, req.GetPlan(), commitMessage(found, req.GetMessage()))
		if resp.Plan, resp.Commit = merged.GetPlan(), merged.GetCommit(); resp.GetCommit() == "" {
			return nil, err
		}
		for _, trap := range traps {
			resp.SetAside = append(resp.SetAside, pb.ValidText(fmt.Sprintf("Skep set %s aside, as %s: %s.", trap.Path, trap.SetAside, trap.Why)))
		}
		return aside("The user merged this worktree's work into %s, which is now at %.12s. All of it is committed.", resp.GetPlan().GetInto(), resp.GetCommit()), nil
	})
}

// CatchUpWorktree brings the project's branch into the worktree. Skep does that itself, since a command can't write the rest of a monorepo.
func (s *Service) CatchUpWorktree(ctx context.Context, req *apipb.CatchUpWorktreeRequest) (*apipb.CatchUpWorktreeResponse, error) {
	found, worktrees, err := s.apart(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	if _, err := s.Equipment.Folder(found); err != nil {
		return nil, err
	}
	tree, resp := found.GetWorktree(), new(apipb.CatchUpWorktreeResponse)
	return resp, s.whileIdle(ctx, tree, func([]*pb.Session) (func() *pb.Node, error) {
		caught, err := worktrees.CatchUp(ctx, tree, commitMessage(found, ""))
		if err != nil {
			return nil, err
		}
		if caught.GetConflicts() == nil {
			return aside("Skep committed your work, and merged %s into this worktree with no conflict.", caught.GetFrom()), nil
		}
		var list strings.Builder
		for _, path := range caught.GetConflicts() {
			path, _ = filepath.Rel(tree.GetFolder(), filepath.Join(tree.GetTop(), path))
			fmt.Fprintf(&list, "- %q\n", path)
		}
		resp.Prompt = fmt.Sprintf("Your work is committed, and a merge of %s into this worktree is under way. Resolve its conflicts, "+
			"keeping what both sides meant:\n\n%s\nThen check the result, and `git add` each file. Don't abort the merge.", caught.GetFrom(), &list)
		return nil, nil
	})
}

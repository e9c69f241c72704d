package api

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/sdk/pb"
)

// RemoveWorktree deletes a worktree's folder, once all the work in it is on a branch.
func (s *Service) RemoveWorktree(ctx context.Context, req *apipb.RemoveWorktreeRequest) (*apipb.RemoveWorktreeResponse, error) {
	found, worktrees, err := s.apart(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	tree, resp := found.GetWorktree(), new(apipb.RemoveWorktreeResponse)
	if req.GetPreview() {
		sessions, err := s.Store.SessionsIn(ctx, tree)
		if err != nil {
			return nil, err
		}
		resp.Others = uint32(max(len(sessions), 1) - 1)
		resp.Warning, err = unmerged(ctx, worktrees, found, "")
		return resp, err
	}
	return resp, s.whileIdle(ctx, tree, func(sessions []*pb.Session) (_ func() *pb.Node, err error) {
		resp.Others = uint32(max(len(sessions), 1) - 1)
		resp.Warning, err = s.removeWorktree(ctx, worktrees, found, req.GetUnmerged(), sessions...)
		return aside("The worktree has been removed, so the session goes on in the project's own folder, %s. %s", tree.GetProject(), resp.GetWarning()), err
	})
}

// removeWorktree needs all of the worktree's sessions to be idle. It refuses unmerged work unless the user knows of it.
func (s *Service) removeWorktree(ctx context.Context, worktrees guard.Worktrees, found *pb.Session, knows bool, sessions ...*pb.Session) (warning string, err error) {
	if warning, err = unmerged(ctx, worktrees, found, ""); err != nil {
		return "", err
	} else if warning != "" && !knows {
		return "", pb.BadRequestf("The worktree has work that isn't merged.").
			WithFix("`skep session merge %[1]s` merges it, and `skep session remove-worktree %[1]s` leaves it on a branch.", found.GetId())
	}
	for _, one := range sessions {
		s.Equipment.Forget(one)
	}
	s.Terminals.End(found.Folder())
	// A job may have written more until it was stopped.
	if warning, err = unmerged(ctx, worktrees, found, commitMessage(found, "")); err != nil {
		return "", err
	}
	return warning, worktrees.Discard(context.WithoutCancel(ctx), found.GetWorktree())
}

// unmerged says what work a session's worktree has that its project lacks, or nothing. With a message, it commits that first.
func unmerged(ctx context.Context, worktrees guard.Worktrees, found *pb.Session, message string) (string, error) {
	tree := found.GetWorktree()
	_, err := os.Lstat(tree.GetTop())
	if err != nil && found.GetStranded() {
		return "", nil
	}
	work, err := worktrees.Unmerged(ctx, tree, message)
	if err != nil {
		return "", pb.Setupf("Can't tell what work the worktree has. %v", err).
			WithFix("If the project has moved, relink the session. Otherwise take what you need from %s, and delete that folder yourself.", tree.GetTop())
	} else if left := work.GetLeftOut(); left != nil {
		return "", pb.BadRequestf("No branch can keep the repository, private file or unreadable folder at the worktree's %s.", someOf(left)).WithFix("Move it out of %s, or delete it.", tree.GetTop())
	}
	var parts []string
	if n := work.GetCommits(); n > 0 {
		parts = append(parts, pb.Count(n, "commit"))
	}
	if n := work.GetUncommitted(); n > 0 {
		parts = append(parts, "changes to "+pb.Count(n, "file"))
	}
	if parts == nil {
		return "", nil
	}
	return fmt.Sprintf("Unmerged work (%s) is kept on the branch %s.", strings.Join(parts, ", and "), work.GetBranch()), nil
}

// leaveWorktree removes the worktree of a session that is being deleted, unless another works there.
func (s *Service) leaveWorktree(ctx context.Context, found *pb.Session, knows bool) (warning string, err error) {
	if found.GetWorktree() == nil {
		return "", nil
	}
	if sessions, err := s.Store.SessionsIn(ctx, found.GetWorktree()); err != nil || len(sessions) > 1 {
		return "", err
	}
	worktrees, err := s.Equipment.Worktrees()
	if err != nil {
		return "", err
	}
	markStranded(found)
	return s.removeWorktree(ctx, worktrees, found, knows, found)
}

// relinkWorktree has a session's worktree, if it has one, follow its project to root.
func (s *Service) relinkWorktree(ctx context.Context, found *pb.Session, root string) error {
	tree := found.GetWorktree()
	if tree == nil || tree.GetProject() == root {
		return nil
	}
	if !found.GetStranded() {
		return pb.BadRequestf("The session has a worktree of %s, which is still there.", tree.GetProject()).WithFix("Remove the worktree first.")
	}
	worktrees, err := s.Equipment.Worktrees()
	if err != nil {
		return err
	}
	if tree.GetGone() {
		tree.Project, tree.Gone = root, false
		return s.Store.PutWorktree(ctx, tree)
	}
	return worktrees.Relink(ctx, tree, root)
}

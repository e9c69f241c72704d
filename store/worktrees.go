package store

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/sdk/pb"
)

// PutWorktree records a worktree, or its new project.
func (s *Store) PutWorktree(ctx context.Context, tree *pb.Worktree) error {
	body, err := proto.Marshal(tree)
	if err == nil {
		_, err = s.write.ExecContext(ctx, "REPLACE INTO worktrees VALUES (?, ?)", tree.GetFolder(), body)
	}
	return err
}

// Worktree returns the worktree with this folder, or nil.
func (s *Store) Worktree(ctx context.Context, folder string) (*pb.Worktree, error) {
	found, err := queryAll(ctx, s.read, scanBody[pb.Worktree], "SELECT body FROM worktrees WHERE folder = ?", folder)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// SessionsIn lists the sessions that work in a worktree, latest first.
func (s *Store) SessionsIn(ctx context.Context, tree *pb.Worktree) ([]*pb.Session, error) {
	return s.sessions(ctx, "worktree = ? ORDER BY updated DESC", tree.GetFolder())
}

// DeleteWorktree forgets a worktree. Its sessions work in their project's folder from then on.
func (s *Store) DeleteWorktree(ctx context.Context, tree *pb.Worktree) error {
	_, err := s.write.ExecContext(ctx, "DELETE FROM worktrees WHERE folder = ?", tree.GetFolder())
	return err
}

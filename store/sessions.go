package store

import (
	"context"
	"database/sql"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	sessionFields  = "id, project, title, model, state, head, last, input, output, cost, created, updated, titled, archived, family, branch"
	sessionColumns = sessionFields + ", (SELECT body FROM worktrees WHERE folder = worktree)"
)

// Sessions lists a project's sessions, or all if project is empty, latest first, archived or not.
func (s *Store) Sessions(ctx context.Context, project string) ([]*pb.Session, error) {
	return s.sessions(ctx, "?1 IN ('', project) ORDER BY updated DESC", project)
}

// Running lists the sessions whose latest run has no end.
func (s *Store) Running(ctx context.Context) ([]*pb.Session, error) {
	return s.sessions(ctx, "state = ?", pb.RunState_RUN_STATE_RUNNING)
}

// Session finds the one session whose id starts with prefix.
func (s *Store) Session(ctx context.Context, prefix string) (*pb.Session, error) {
	found, err := s.sessions(ctx, "id >= ?1 AND id < ?1 || '~' AND ?1 != '' LIMIT 2", prefix)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, pb.BadRequestf("There is no session %q.", prefix).
			WithFix("`skep session list --all` shows them all.")
	case len(found) > 1:
		return nil, pb.BadRequestf("More than one session starts with %q.", prefix).
			WithFix("Give more of the id.")
	}
	return found[0], nil
}

func (s *Store) sessions(ctx context.Context, where string, args ...any) ([]*pb.Session, error) {
	return queryAll(ctx, s.read, scanSession, "SELECT "+sessionColumns+" FROM sessions WHERE "+where, args...)
}

func scanSession(rows *sql.Rows) (*pb.Session, error) {
	s := &pb.Session{Usage: &pb.TotalUsage{}}
	var created, updated int64
	var worktree []byte
	err := rows.Scan(&s.Id, &s.Project, &s.Title, &s.Model, &s.State, &s.Head, &s.Last,
		&s.Usage.Input, &s.Usage.Output, &s.Usage.Cost, &created, &updated, &s.Titled, &s.Archived, &s.Family, &s.Branch, &worktree)
	if err == nil && worktree != nil {
		s.Worktree = new(pb.Worktree)
		err = proto.Unmarshal(worktree, s.Worktree)
	}
	s.Created, s.Updated = timestamppb.New(time.UnixMicro(created)), timestamppb.New(time.UnixMicro(updated))
	return s, err
}

const putSession = `
	INSERT INTO sessions (` + sessionFields + `, worktree) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
	ON CONFLICT (id) DO UPDATE SET
		title = excluded.title, model = excluded.model, state = excluded.state, head = excluded.head,
		last = excluded.last, input = excluded.input, output = excluded.output, cost = excluded.cost, updated = excluded.updated,
		project = excluded.project, titled = excluded.titled, archived = excluded.archived, branch = excluded.branch`

func sessionValues(s *pb.Session) []any {
	return []any{
		s.GetId(), s.GetProject(), s.GetTitle(), s.GetModel(), s.GetState(), s.GetHead(), s.GetLast(),
		s.GetUsage().GetInput(), s.GetUsage().GetOutput(), s.GetUsage().GetCost(),
		s.GetCreated().AsTime().UnixMicro(), s.GetUpdated().AsTime().UnixMicro(),
		s.GetTitled(), s.GetArchived(), s.GetFamily(), s.GetBranch(), s.GetWorktree().GetFolder(),
	}
}

package api

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/output"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// ListSessions lists sessions, with any run that a crash cut short marked as such.
func (s *Service) ListSessions(ctx context.Context, req *apipb.ListSessionsRequest) (*apipb.ListSessionsResponse, error) {
	s.Sessions.Recover(ctx)
	sessions, err := s.Store.Sessions(ctx, req.GetProject())
	sessions = slices.DeleteFunc(sessions, func(found *pb.Session) bool { return found.GetArchived() && !req.GetArchived() })
	markStranded(sessions...)
	for _, found := range sessions {
		found.Waiting = s.Sessions.Waiting(found.GetId())
	}
	return &apipb.ListSessionsResponse{Sessions: sessions}, err
}

func markStranded(sessions ...*pb.Session) {
	gone := map[string]bool{}
	for _, found := range sessions {
		project := found.GetProject()
		if _, known := gone[project]; !known {
			// A link left in the folder's place doesn't count: sessions are listed by their folder's real path.
			resolved, err := filepath.EvalSymlinks(project)
			gone[project] = errors.Is(err, fs.ErrNotExist) || err == nil && resolved != project
		}
		found.Stranded = gone[project]
		if tree := found.GetWorktree(); tree != nil {
			_, err := os.Lstat(tree.GetFolder())
			tree.Gone = errors.Is(err, fs.ErrNotExist)
		}
	}
}

// findSession returns the session whose id starts with prefix, with its true state.
func (s *Service) findSession(ctx context.Context, prefix string) (*pb.Session, error) {
	s.Sessions.Recover(ctx)
	found, err := s.Store.Session(ctx, prefix)
	if err == nil {
		markStranded(found)
	}
	return found, err
}

// GetSession returns a session and a page of its nodes.
func (s *Service) GetSession(ctx context.Context, req *apipb.GetSessionRequest) (*apipb.GetSessionResponse, error) {
	found, err := s.findSession(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	if _, err := s.Store.BranchOf(ctx, found.GetId(), req.GetLeaf()); err != nil {
		return nil, err
	}
	choices, err := s.Store.Choices(ctx, found)
	if err != nil {
		return nil, err
	}
	resp, leaf := &apipb.GetSessionResponse{Session: found, Choices: choices}, cmp.Or(req.GetLeaf(), found.GetHead())
	if req.GetAfter() == 0 {
		resp.Nodes, err = s.Store.Path(ctx, found.GetId(), leaf, req.GetLimit())
	} else {
		resp.Nodes, err = s.Store.PageAfter(ctx, found.GetId(), req.GetAfter(), leaf, req.GetLimit())
	}
	return resp, err
}

// Search finds words in any number of sessions, archived ones too.
func (s *Service) Search(ctx context.Context, req *apipb.SearchRequest) (_ *apipb.SearchResponse, err error) {
	query := store.Query{Text: req.GetText(), Project: req.GetProject(), Limit: int(req.GetLimit())}
	if strings.TrimSpace(req.GetText()) == "" {
		return nil, pb.BadRequestf("There is nothing to search for.").WithFix("Give a word or more.")
	}
	if req.GetSession() != "" {
		if query.Session, err = s.wholeID(ctx, req.GetSession()); err != nil {
			return nil, err
		}
	}
	hits, err := s.Store.Search(ctx, query)
	resp := &apipb.SearchResponse{}
	var found *apipb.Found
	for _, hit := range hits {
		if hit.Session != found.GetSession().GetId() {
			found = &apipb.Found{}
			if found.Session, err = s.Store.Session(ctx, hit.Session); err != nil {
				return nil, err
			}
			markStranded(found.GetSession())
			resp.Sessions = append(resp.Sessions, found)
		}
		line := outline(hit.Node, 0)
		line.Text = hit.Snippet
		found.Nodes = append(found.Nodes, line)
	}
	return resp, err
}

// DeleteSession removes a session that isn't running, and all that is kept for it alone.
func (s *Service) DeleteSession(ctx context.Context, req *apipb.DeleteSessionRequest) (*apipb.DeleteSessionResponse, error) {
	id, err := s.wholeID(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	defer s.Sessions.Announce()
	resp := new(apipb.DeleteSessionResponse)
	return resp, s.Sessions.Edit(ctx, id, func(ctx context.Context, e *session.Editor) (err error) {
		ctx = context.WithoutCancel(ctx)
		if resp.Warning, err = s.leaveWorktree(ctx, e.Session, req.GetUnmerged()); err != nil {
			return err
		}
		s.Sessions.Forget(id)
		s.Equipment.Forget(e.Session)
		// Once the session is gone, nothing would lead to these.
		if err := s.removePrivateFolders(id); err != nil {
			return pb.Setupf("Can't remove the session's own folders: %v.", err).WithFix("The session is still there. Try again.")
		}
		if err := s.Store.Delete(ctx, id); err != nil {
			return err
		}
		if shared, err := s.Store.HasFamily(ctx, e.Session.GetFamily()); shared || err != nil {
			return err
		}
		return output.In(s.Equipment.Folders.Data, e.Session.GetFamily()).Remove()
	})
}

// removePrivateFolders looks in every project, since the session may have been relinked.
func (s *Service) removePrivateFolders(id string) error {
	data := s.Equipment.Folders.Data
	folders, err := fs.Glob(os.DirFS(data), "projects/*/sessions/"+id)
	for _, folder := range folders {
		err = errors.Join(err, sandbox.Remove(filepath.Join(data, folder)))
	}
	return err
}

package api

import (
	"bytes"
	"context"
	"slices"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/transfer"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// Fork copies a path into a new session. It only reads the source, which may be running anywhere.
func (s *Service) Fork(ctx context.Context, req *apipb.ForkRequest) (*apipb.ForkResponse, error) {
	source, err := s.findSession(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	id, leaf, resp := source.GetId(), source.GetHead(), &apipb.ForkResponse{}
	if req.GetTurn() != 0 {
		turn, err := s.Store.Node(ctx, id, req.GetTurn())
		if err != nil {
			return nil, err
		}
		if resp.Draft = turn.Own(); resp.GetDraft() == nil {
			return nil, pb.BadRequestf("Node %d is not a message of yours.", turn.GetId()).
				WithFix("`skep session tree` shows which are.")
		}
		if leaf, err = s.Store.TurnStart(ctx, id, turn.GetId()); err != nil {
			return nil, err
		}
	}
	path, err := s.Store.Path(ctx, id, leaf, 0)
	if err != nil {
		return nil, err
	}
	labels, err := s.Store.Labels(ctx, id)
	if err != nil {
		return nil, err
	}
	choices, err := s.Store.Choices(ctx, source)
	if err != nil {
		return nil, err
	}
	resp.Session, err = s.adopt(store.Copy{
		Project: source.GetProject(), Worktree: source.GetWorktree(), Family: source.GetFamily(),
		Nodes: transfer.Fork(source, path, labels, choices),
	})
	return resp, err
}

func (s *Service) adopt(c store.Copy) (*pb.Session, error) {
	made, err := s.Store.Adopt(c)
	if err != nil {
		return nil, err
	}
	s.Sessions.Announce()
	markStranded(made)
	return made, nil
}

// Export returns a session as a file.
func (s *Service) Export(ctx context.Context, req *apipb.ExportRequest) (*apipb.ExportResponse, error) {
	found, err := s.findSession(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	if req.GetFormat() != apipb.Format_FORMAT_JSONL {
		path, err := s.Store.Path(ctx, found.GetId(), found.GetHead(), 0)
		return &apipb.ExportResponse{Data: transfer.Markdown(found, path, req.GetPrivate())}, err
	}
	nodes, err := s.Store.Nodes(ctx, found.GetId(), 0, found.GetLast())
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = transfer.JSONL(&file, nodes, func(hash string) ([]byte, error) { return s.Store.Blob(ctx, hash) })
	private := slices.ContainsFunc(nodes, func(node *pb.Node) bool { return node.GetUserCall().GetPrivate() })
	return &apipb.ExportResponse{Data: file.Bytes(), Private: private}, err
}

// Import makes a session of a file, in the project that the user chose.
func (s *Service) Import(ctx context.Context, req *apipb.ImportRequest) (*apipb.ImportResponse, error) {
	project, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	file, err := transfer.Import(ctx, req.GetData())
	if err != nil {
		return nil, err
	}
	made, err := s.adopt(store.Copy{Project: project, Nodes: file.Nodes, Blobs: file.Blobs})
	return &apipb.ImportResponse{Session: made, Notes: file.Notes}, err
}

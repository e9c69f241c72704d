package api

import (
	"context"
	"math"

	"connectrpc.com/connect"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/output"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
)

// MaxMessageSize is the most that a user can send at once: more than any model's window.
const MaxMessageSize = 16 << 20

// Send starts a run, or queues a message on one.
func (s *Service) Send(ctx context.Context, req *apipb.SendRequest) (_ *apipb.SendResponse, err error) {
	if len(req.GetText())+len(req.GetLiteral()) > MaxMessageSize {
		return nil, pb.BadRequestf("The message is larger than %d MiB.", MaxMessageSize>>20).
			WithFix("Save it in the project, and ask the agent to read the file.")
	}
	if cost := req.GetMaxCost(); cost < 0 || math.IsNaN(cost) {
		return nil, pb.BadRequestf("The limit on cost must be a number of dollars, not negative.")
	}
	m := session.Message{Delivery: req.GetDelivery(), Attended: req.GetAttended(), Choices: session.Choices{
		Model: req.GetModel(), Mode: req.GetMode(), Thinking: req.GetThinking(), Tools: req.GetTools(),
		Limits: agent.Limits{Steps: int(req.GetMaxSteps()), Cost: req.GetMaxCost()},
	}}
	if req.GetSession() == "" {
		return s.start(ctx, req, m)
	} else if req.GetWorktree() {
		return nil, pb.BadRequestf("Only a new session can be given a worktree.")
	}
	found, err := s.Store.Session(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	m.Session, m.Project = found.GetId(), found.GetProject()
	if req.GetInterrupt() {
		defer s.Sessions.Interrupt(m.Session)
		if req.GetText() == "" && req.GetImages() == nil {
			return &apipb.SendResponse{Session: m.Session, After: found.GetLast()}, nil
		}
	}
	return s.send(ctx, req, m, found.Folder())
}

// start starts a session: in a worktree if the request asks for one, or names the folder of one.
func (s *Service) start(ctx context.Context, req *apipb.SendRequest, m session.Message) (_ *apipb.SendResponse, err error) {
	if m.Project, err = s.Equipment.Root(req.GetProject()); err != nil {
		return nil, err
	}
	if tree, err := s.Store.Worktree(ctx, m.Project); err != nil {
		return nil, err
	} else if tree != nil || req.GetWorktree() {
		return s.startApart(ctx, req, m, tree)
	}
	return s.send(ctx, req, m, m.Project)
}

func (s *Service) send(ctx context.Context, req *apipb.SendRequest, m session.Message, folder string) (_ *apipb.SendResponse, err error) {
	if m.Input, err = s.input(ctx, folder, req); err != nil {
		return nil, err
	}
	id, after, err := s.Sessions.Send(ctx, m)
	return &apipb.SendResponse{Session: id, After: after}, err
}

func (s *Service) input(ctx context.Context, folder string, req *apipb.SendRequest) (session.Input, error) {
	return s.Equipment.Input(ctx, folder, pb.ValidText(req.GetText()), pb.ValidText(req.GetLiteral()), req.GetImages())
}

// GetImage returns an image's data.
func (s *Service) GetImage(ctx context.Context, req *apipb.GetImageRequest) (*apipb.GetImageResponse, error) {
	data, err := s.Store.Blob(ctx, req.GetHash())
	return &apipb.GetImageResponse{Data: data}, err
}

// GetOutput returns a page of a result's whole text.
func (s *Service) GetOutput(ctx context.Context, req *apipb.GetOutputRequest) (*apipb.GetOutputResponse, error) {
	found, err := s.Store.Session(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	text, next, size, err := output.In(s.Equipment.Folders.Data, found.GetFamily()).Page(req.GetWhole(), int64(req.GetOffset()))
	return &apipb.GetOutputResponse{Text: text, Next: uint64(next), Size: uint64(size)}, err
}

// Withdraw takes back a queued message.
func (s *Service) Withdraw(ctx context.Context, req *apipb.WithdrawRequest) (*apipb.WithdrawResponse, error) {
	id, err := s.wholeID(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	return &apipb.WithdrawResponse{}, s.Sessions.Withdraw(id, req.GetNode())
}

// Stop ends a session's run.
func (s *Service) Stop(ctx context.Context, req *apipb.StopRequest) (*apipb.StopResponse, error) {
	id, err := s.wholeID(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	return &apipb.StopResponse{}, s.Sessions.Stop(ctx, id)
}

// Watch is [Service.Follow] over Connect.
func (s *Service) Watch(ctx context.Context, req *apipb.WatchRequest, stream *connect.ServerStream[apipb.WatchResponse]) error {
	return withDetail(s.Follow(ctx, req, stream.Send))
}

// Follow calls emit with a session's events until ctx ends or emit fails.
func (s *Service) Follow(ctx context.Context, req *apipb.WatchRequest, emit func(*apipb.WatchResponse) error) error {
	return s.Sessions.Follow(ctx, req.GetSession(), req.GetAfter(), func(events []*pb.Event, listChanged bool) error {
		return emit(&apipb.WatchResponse{Events: events, SessionsChanged: listChanged})
	})
}

func (s *Service) wholeID(ctx context.Context, prefix string) (string, error) {
	found, err := s.Store.Session(ctx, prefix)
	return found.GetId(), err
}

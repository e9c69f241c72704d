package api

import (
	"context"
	"fmt"
	"math"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/sdk/pb"
)

// RunCommand runs one of the agent's commands as the user, and sends the output as their message.
func (s *Service) RunCommand(ctx context.Context, req *apipb.RunCommandRequest) (*apipb.RunCommandResponse, error) {
	got, err := s.GetSession(ctx, &apipb.GetSessionRequest{Session: req.GetSession()})
	if err != nil {
		return nil, err
	}
	session, command := got.GetSession(), ""
	for _, node := range got.GetNodes() {
		for call := range node.CallsAsMade() {
			if call.GetId() == req.GetCallId() && node.GetUserCall() == nil {
				command = grant.Command(call)
			}
		}
	}
	if command == "" {
		return nil, pb.BadRequestf("That call is not one of the session's commands.")
	}
	result := s.Equipment.RunAsUser(ctx, session.Folder(), session.GetId(), command, func(string) {})
	text := fmt.Sprintf("I ran this myself, outside the sandbox:\n\n````\n$ %s\n%s\n````", command, result.GetText())
	sent, err := s.Send(ctx, &apipb.SendRequest{Session: session.GetId(), Literal: text, Attended: req.GetAttended()})
	if failure := pb.AsError(err); failure != nil {
		return nil, failure.WithFix("%s\nThe command did run, but the model hasn't seen its output:\n%s", failure.GetFix(), result.GetText())
	}
	return &apipb.RunCommandResponse{After: sent.GetAfter(), Output: result.GetText()}, nil
}

// ListPorts lists what a session's commands listen on.
func (s *Service) ListPorts(ctx context.Context, req *apipb.ListPortsRequest) (*apipb.ListPortsResponse, error) {
	resp := new(apipb.ListPortsResponse)
	guarded, err := s.guarded(ctx, req.GetSession())
	if guarded != nil {
		for _, port := range guarded.Ports() {
			resp.Ports = append(resp.Ports, uint32(port))
		}
	}
	return resp, err
}

// Preview opens a port of a session's sandbox to this machine.
func (s *Service) Preview(ctx context.Context, req *apipb.PreviewRequest) (*apipb.PreviewResponse, error) {
	guarded, err := s.guarded(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	if guarded == nil || req.GetPort() == 0 || req.GetPort() > math.MaxUint16 {
		return nil, pb.BadRequestf("The session has no port %d in this Skep process.", req.GetPort())
	}
	url, err := guarded.Preview(int(req.GetPort()))
	return &apipb.PreviewResponse{Url: url}, err
}

// guarded returns nil for a session that hasn't run in this host.
func (s *Service) guarded(ctx context.Context, id string) (*guard.Session, error) {
	session, err := s.Store.Session(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.Equipment.Session(session), nil
}

package api

import (
	"context"
	"time"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/terminal"
	"github.com/skep-agent/skep/sdk/pb"
)

// longestRead ends the read of a page that has gone, which the window doesn't cancel.
const longestRead = 20 * time.Second

// GetTerminal returns a project's terminal, if it has one.
func (s *Service) GetTerminal(_ context.Context, req *apipb.GetTerminalRequest) (*apipb.GetTerminalResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	return &apipb.GetTerminalResponse{Terminal: describeTerminal(s.Terminals.In(root))}, nil
}

// StartTerminal starts the user's shell in a project.
func (s *Service) StartTerminal(ctx context.Context, req *apipb.StartTerminalRequest) (*apipb.StartTerminalResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	size, err := terminal.NewSize(req.GetSize().GetColumns(), req.GetSize().GetRows())
	if err != nil {
		return nil, err
	}
	list, _, err := s.Equipment.Models(ctx, "")
	if err != nil {
		return nil, err
	}
	shell, env, err := machine.UserShell(root, list.Variables())
	if err != nil {
		return nil, err
	}
	if err := s.Equipment.AuditRan(ctx, root, "", "your terminal, unconfined: "+shell); err != nil {
		return nil, err
	}
	started, err := s.Terminals.Start(root, shell, env, size)
	return &apipb.StartTerminalResponse{Terminal: describeTerminal(started)}, err
}

// ReadTerminal waits for a terminal's output.
func (s *Service) ReadTerminal(ctx context.Context, req *apipb.ReadTerminalRequest) (*apipb.ReadTerminalResponse, error) {
	t, err := s.Terminals.Find(req.GetId())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestRead)
	defer cancel()
	piece := t.Read(ctx, req.GetOffset())
	return &apipb.ReadTerminalResponse{Data: piece.Data, Next: piece.Next, Skipped: piece.Skipped, Replayed: piece.Replayed, ExitCode: piece.ExitCode}, nil
}

// WriteTerminal types in a terminal, or resizes it. No other code of the host does.
func (s *Service) WriteTerminal(_ context.Context, req *apipb.WriteTerminalRequest) (*apipb.WriteTerminalResponse, error) {
	t, err := s.Terminals.Find(req.GetId())
	if err != nil {
		return nil, err
	}
	if asked := req.GetSize(); asked != nil {
		size, err := terminal.NewSize(asked.GetColumns(), asked.GetRows())
		if err != nil {
			return nil, err
		}
		t.Resize(size)
	}
	t.Type(req.GetData())
	return &apipb.WriteTerminalResponse{}, nil
}

func describeTerminal(t *terminal.Terminal) *apipb.Terminal {
	if t == nil {
		return nil
	}
	return &apipb.Terminal{Id: t.ID, Shell: pb.ValidText(t.Shell)}
}

const terminalName = "your terminal"

func terminalHolder() *apipb.Holder {
	return &apipb.Holder{
		Name:     terminalName,
		Group:    groupYours,
		Files:    []*apipb.FileAccess{fileAccess(whatEverything, policy.Write, "", "/")},
		Network:  []*apipb.Reach{{Name: anyHost}},
		Secrets:  []*apipb.Reach{{Name: "your variables", Detail: "less the providers' keys"}},
		Programs: []string{"your login shell, once you start it in the window, and all that you run there"},
		Receives: []*apipb.Reach{{Name: "what you type", Detail: "and nothing from a model or a tool", Own: true}},
	}
}

package api

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk/pb"
)

// ListProcesses says what the holders of a project's permissions are doing.
func (s *Service) ListProcesses(ctx context.Context, req *apipb.ListProcessesRequest) (*apipb.ListProcessesResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	resp := &apipb.ListProcessesResponse{Processes: []*apipb.Process{{Holder: hostName, State: apipb.ProcessState_PROCESS_STATE_RUNNING}}}
	for _, folder := range s.Terminals.Running() {
		if project, err := s.Equipment.ProjectOf(ctx, folder); err != nil {
			return nil, err
		} else if project == root {
			resp.Processes = append(resp.Processes, &apipb.Process{Holder: terminalName, State: apipb.ProcessState_PROCESS_STATE_RUNNING})
			break
		}
	}
	for _, status := range s.Equipment.Supervisor.Statuses(root) {
		// An MCP server has a process of the mcp plugin, which is on both their rows.
		name, _, _ := strings.Cut(status.Plugin, ":")
		for _, holder := range slices.Compact([]string{status.Plugin, name}) {
			resp.Processes = append(resp.Processes, &apipb.Process{
				Holder: holder, Id: uint32(status.ID), Session: status.Session,
				State: stateOf(status), Problem: pb.AsError(status.Err), Busy: status.Busy,
			})
		}
	}
	latest, err := s.Store.AuditTrail(ctx, "", 1) // Of any project, which takes no search.
	if len(latest) > 0 {
		resp.Audited = latest[0].GetTime()
	}
	return resp, err
}

func stateOf(status plugin.Status) apipb.ProcessState {
	switch {
	case status.Err != nil:
		return apipb.ProcessState_PROCESS_STATE_CRASHED
	case !status.Started:
		return apipb.ProcessState_PROCESS_STATE_STARTING
	case status.Used || status.Busy:
		return apipb.ProcessState_PROCESS_STATE_RUNNING
	default:
		return apipb.ProcessState_PROCESS_STATE_IDLE
	}
}

// ReadLog returns a plugin's latest starts, ends and stderr.
func (s *Service) ReadLog(_ context.Context, req *apipb.ReadLogRequest) (*apipb.ReadLogResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	resp := new(apipb.ReadLogResponse)
	for _, line := range s.Equipment.Supervisor.Recent(req.GetHolder(), root) {
		resp.Lines = append(resp.Lines, &apipb.LogLine{Time: timestamppb.New(line.Time), Text: pb.ValidText(line.Text), Printed: line.Printed})
	}
	return resp, nil
}

// Restart ends a plugin's process and starts another.
func (s *Service) Restart(ctx context.Context, req *apipb.RestartRequest) (*apipb.RestartResponse, error) {
	spared, err := s.Equipment.Supervisor.Restart(ctx, int(req.GetId()), req.GetConfirmed())
	return &apipb.RestartResponse{Unconfirmed: spared}, err
}

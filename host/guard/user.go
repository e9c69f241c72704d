package guard

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/sdk/pb"
)

// offerToRun asks the user whether to run a failed command themselves, and returns the result that stands.
func (s *Session) offerToRun(ctx context.Context, call *pb.ToolCall, command string, failed *pb.ToolResult, output func(string)) *pb.ToolResult {
	s.mu.Lock()
	terms := s.terms
	s.mu.Unlock()
	question := &pb.Question{
		CallId: call.GetId(), Command: command, Choices: []pb.Choice{pb.Choice_CHOICE_RUN, pb.Choice_CHOICE_NO},
		Text: "This command needs your own rights. You can run it yourself, outside the sandbox, and the model gets its output.",
	}
	if terms.Mode == pb.Mode_MODE_READ_ONLY || terms.Ask(ctx, question) != pb.Choice_CHOICE_RUN {
		s.request(ctx, call, []*pb.Denial{{Text: "That needs the user's own rights. They can run this exact command themselves, with `skep session rerun`."}})
		return failed
	}
	result := s.RunAsUser(ctx, s.place.Project, s.id, command, output)
	result.Text = "[It failed in the sandbox, so the user ran it themselves.]\n" + result.GetText()
	return result
}

// RunAsUser runs a command in the project, unconfined and with the user's variables. Only the user's own choice leads here.
// It keeps the host's terminal, if that has one, for ssh and gpg to ask at.
func (g *Guard) RunAsUser(ctx context.Context, root, session, command string, output func(string)) *pb.ToolResult {
	bash, err := machine.Program("bash", root)
	if err == nil {
		err = g.AuditRan(ctx, root, session, command)
	}
	if err != nil {
		return pb.ToolError(pb.AsError(err).GetMessage())
	}
	text := &transcript{output: output}
	cmd := exec.CommandContext(ctx, bash, "-c", "--", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = root, text, text, time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Run(); cmd.ProcessState == nil {
		return pb.ToolError(pb.AsError(err).GetMessage())
	}
	code := int32(cmd.ProcessState.ExitCode())
	return &pb.ToolResult{Text: strings.TrimSpace(fmt.Sprintf("%s\n[%s]", text.String(), cmd.ProcessState)), IsError: code != 0, ExitCode: &code}
}

type transcript struct {
	agent.Tail
	output func(string)
}

func (t *transcript) Write(p []byte) (int, error) {
	t.Add(string(p))
	t.output(pb.ValidText(string(p)))
	return len(p), nil
}

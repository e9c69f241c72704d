package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// An Event is a point in a session at which a hook runs.
type Event string

// The events. [Hooks] says what each can do.
const (
	OnInput      Event = "input"
	OnRunStart   Event = "runStart"
	OnRunEnd     Event = "runEnd"
	OnContext    Event = "context"
	OnToolCall   Event = "toolCall"
	OnToolResult Event = "toolResult"
	OnBranch     Event = "branch"
)

var events = []Event{OnInput, OnRunStart, OnRunEnd, OnContext, OnToolCall, OnToolResult, OnBranch}

// A HookSpec asks for an event.
type HookSpec struct {
	On Event `json:"on"`
	// Tools narrows a hook on calls or results to these tools. Case doesn't count, and a * at the end stands for any text.
	Tools []string `json:"tools,omitempty"`
}

// Covers reports whether the hook is for the tool.
func (h HookSpec) Covers(tool string) bool {
	return h.Tools == nil || slices.ContainsFunc(h.Tools, func(name string) bool {
		start, open := strings.CutSuffix(name, "*")
		return strings.EqualFold(name, tool) || open && strings.EqualFold(start, tool[:min(len(start), len(tool))])
	})
}

// Guards reports whether the hook can stop or change what it sees.
func (h HookSpec) Guards() bool {
	return h.On == OnInput || h.On == OnContext || h.On == OnToolCall || h.On == OnToolResult
}

// A SlashSpec is a command that the user types at the start of a message.
type SlashSpec struct {
	// Name has no slash.
	Name        string `json:"name"`
	Description string `json:"description"`
	// Hint says what may follow it.
	Hint string `json:"hint,omitempty"`
	// Choices names an object in the plugin's settings. Each of its keys is offered
	// as the command's first word, with the "description" that is under it.
	Choices string `json:"choices,omitempty"`
}

func checkHooks(hooks []HookSpec) error {
	for _, hook := range hooks {
		if !slices.Contains(events, hook.On) {
			return fmt.Errorf("a hook is on %q, but must be on one of %q", hook.On, events)
		}
		if hook.Tools != nil && hook.On != OnToolCall && hook.On != OnToolResult {
			return fmt.Errorf("the hook on %s can't name tools", hook.On)
		}
		if hook.Tools != nil && len(hook.Tools) == 0 {
			return fmt.Errorf(`the hook on %s names no tool. For all of them, leave out "tools"`, hook.On)
		}
		for _, name := range hook.Tools {
			if !validName.MatchString(strings.TrimSuffix(name, "*")) {
				return fmt.Errorf("the hook on %s names %q, which is neither a tool's name nor the start of one and a *", hook.On, name)
			}
		}
	}
	return nil
}

func checkSlash(commands []SlashSpec) error {
	for _, command := range commands {
		if !validName.MatchString(command.Name) {
			return fmt.Errorf("slash command %q must match %s", command.Name, validName)
		}
	}
	return nil
}

// Hooks watch a session, and change it. Each has 10 seconds, not counting its waits for the host.
//
// An error from Input, Context, ToolCall or ToolResult stops the message, the request or the call,
// or withholds the result, and its text is given as the reason. So does a crash. An error from any other is a notice.
type Hooks struct {
	// Input returns the text of the user's message as a model should see it.
	Input func(ctx context.Context, host *Host, text string) (string, error)
	// RunStart returns text for the system prompt. Keep it the same from run to run, or the provider's cache is lost.
	RunStart func(ctx context.Context, host *Host, start *pb.RunStart) (string, error)
	RunEnd   func(ctx context.Context, host *Host, end *pb.RunEnd) error
	// Context gets, before each request, the messages that it has not been shown in this run.
	Context func(ctx context.Context, host *Host, entries []*pb.Entry) (Revision, error)
	// ToolCall comes before each call of the model's, and may set its Arguments.
	ToolCall func(ctx context.Context, host *Host, call *pb.ToolCall) error
	// ToolResult comes after each call that a model will see, and may set the result's Text.
	ToolResult func(ctx context.Context, host *Host, call *pb.ToolCall, result *pb.ToolResult) error
	// Branch comes after the user has moved in the tree. The state is that of the new place.
	Branch func(ctx context.Context, host *Host, change *pb.BranchChange) error
}

// A Revision changes what a model sees, in this request and every later one. The transcript keeps what was there.
type Revision struct {
	// Edits has new texts for messages, by node. An edit costs the provider's cache from there on.
	Edits map[uint32]string
	// Text is added, marked as the plugin's words.
	Text string
}

// A Slash runs a slash command. What it returns, unless empty, goes to the model as the user's message.
type Slash func(ctx context.Context, host *Host, arguments string) (string, error)

type hookService struct {
	pb.UnimplementedHookServiceServer
	hooks Hooks
	slash map[string]Slash
}

func (s *hookService) Run(stream pb.HookService_RunServer) error {
	req, err := stream.Recv()
	if err != nil {
		return err
	}
	host := &Host{State: req.GetHook().GetState(), exchange: func(call *pb.HostCall) (*pb.HostReply, error) {
		_ = stream.Send(&pb.RunResponse{Kind: &pb.RunResponse_HostCall{HostCall: call}}) // Recv has the cause of a failure.
		req, err := stream.Recv()
		return req.GetReply(), err
	}}
	outcome := &pb.HookOutcome{Edits: map[uint32]string{}}
	was, text, err := s.run(stream.Context(), host, req.GetHook(), outcome.Edits)
	if err != nil {
		outcome = &pb.HookOutcome{Refusal: pb.ValidText(cmp.Or(err.Error(), "It gave no reason."))}
	} else if text != was {
		outcome.Text = new(pb.ValidText(text))
	}
	outcome.State = host.changes(nil)
	return stream.Send(&pb.RunResponse{Kind: &pb.RunResponse_Outcome{Outcome: outcome}})
}

// run returns the text that the hook can change, before and after.
func (s *hookService) run(ctx context.Context, host *Host, hook *pb.Hook, edits map[uint32]string) (was, text string, err error) {
	_, isInput := hook.GetKind().(*pb.Hook_Input)
	switch h := s.hooks; {
	case isInput && h.Input != nil:
		was = hook.GetInput()
		text, err = h.Input(ctx, host, was)
	case hook.GetRunStart() != nil && h.RunStart != nil:
		text, err = h.RunStart(ctx, host, hook.GetRunStart())
	case hook.GetRunEnd() != nil && h.RunEnd != nil:
		err = h.RunEnd(ctx, host, hook.GetRunEnd())
	case hook.GetContext() != nil && h.Context != nil:
		var revision Revision
		revision, err = h.Context(ctx, host, hook.GetContext().GetEntries())
		text = revision.Text
		for node, edit := range revision.Edits {
			edits[node] = pb.ValidText(edit)
		}
	case hook.GetToolCall() != nil && h.ToolCall != nil:
		call := hook.GetToolCall()
		was = call.GetArguments()
		err = h.ToolCall(ctx, host, call)
		text = call.GetArguments()
	case hook.GetToolResult() != nil && h.ToolResult != nil:
		result := hook.GetToolResult().GetResult()
		was = result.GetText()
		err = h.ToolResult(ctx, host, hook.GetToolResult().GetCall(), result)
		text = result.GetText()
	case hook.GetBranch() != nil && h.Branch != nil:
		err = h.Branch(ctx, host, hook.GetBranch())
	case s.slash[hook.GetSlash().GetName()] != nil:
		text, err = s.slash[hook.GetSlash().GetName()](ctx, host, hook.GetSlash().GetArguments())
	default:
		err = ErrNoHook
	}
	return was, text, err
}

// ErrNoHook is the refusal of a plugin whose binary lacks a hook or a slash command that its manifest lists.
var ErrNoHook = errors.New("the manifest lists this, but the binary has no function for it")

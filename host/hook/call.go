package hook

import (
	"context"
	"fmt"
	"slices"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// BeforeCall passes a call of the model's through each hook, and sets its arguments as they say.
// Check is the tool's own, which new arguments must pass too. The note is for the model.
func (s Set) BeforeCall(ctx context.Context, call *pb.ToolCall, check func(string) (string, error)) (note string, err error) {
	guards := slices.Collect(s.on(sdk.OnToolCall, call.GetName()))
	ask := func(p *Plugin) (*pb.HookOutcome, error) {
		return s.ask(ctx, p, &pb.Hook{Kind: &pb.Hook_ToolCall{ToolCall: call}}, len(call.GetArguments()), "blocked the call")
	}
	rewriter := 0
	for i, p := range guards {
		outcome, err := ask(p)
		if err != nil {
			return "", err
		}
		if outcome.Text == nil || outcome.GetText() == call.GetArguments() {
			continue
		}
		if call.Arguments, err = check(outcome.GetText()); err != nil {
			return "", pb.BadRequestf("The %s plugin changed the call, and now %v.", p.Name, err)
		}
		rewriter, note = i, fmt.Sprintf("The %s plugin changed this call of %s to %s", p.Name, call.GetName(), pb.Shorten(call.GetArguments(), maxReason, " […] "))
	}
	// No call runs in a form that a guard hasn't seen. They have had their chance to change it.
	for _, p := range guards[:rewriter] {
		if _, err := ask(p); err != nil {
			return "", err
		}
	}
	if note != "" {
		s.Run.Notice(note)
	}
	return note, nil
}

// AfterCall passes a result through each hook, and sets its text as they say.
func (s Set) AfterCall(ctx context.Context, call *pb.ToolCall, result *pb.ToolResult) {
	for p := range s.on(sdk.OnToolResult, call.GetName()) {
		shown := &pb.ToolResult{
			Text: result.GetText(), IsError: result.GetIsError(), Images: result.GetImages(), Plugin: result.GetPlugin(),
			Diff: result.GetDiff(), ExitCode: result.ExitCode, ChangedPaths: result.GetChangedPaths(),
		}
		hook := &pb.Hook{Kind: &pb.Hook_ToolResult{ToolResult: &pb.FinishedCall{Call: call, Result: shown}}}
		outcome, err := s.ask(ctx, p, hook, len(result.GetText()), "withheld it")
		if err != nil {
			why := pb.AsError(err).Advice()
			if ctx.Err() != nil {
				why = fmt.Sprintf("The run was stopped before the %s plugin had seen it.", p.Name)
			}
			result.Text, result.Images, result.IsError = "The call was made, but its result can't be shown. "+why, nil, true
			return
		}
		if outcome.Text != nil {
			result.Text = outcome.GetText()
		}
	}
}

package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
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
	asked, rewriter := call.GetArguments(), -1
	for i, p := range guards {
		outcome, err := ask(p)
		if err != nil {
			return "", err
		}
		if !rewrites(outcome, call) {
			continue
		}
		if call.Arguments, err = check(outcome.GetText()); err != nil {
			return "", pb.BadRequestf("The %s plugin changed the call, and now %v.", p.Name, err)
		}
		rewriter = i
	}
	if rewriter < 0 {
		return "", nil
	}
	name := guards[rewriter].Name
	// No call runs in a form that a guard hasn't let pass.
	for _, p := range guards[:rewriter] {
		if outcome, err := ask(p); err != nil {
			return "", err
		} else if rewrites(outcome, call) {
			return "", pb.BadRequestf("The %s plugin changed the call to one that the %s plugin would change again.", name, p.Name)
		}
	}
	s.Run.Revise(&pb.Revision{Plugin: name, Call: call})
	changed := fmt.Sprintf("The %s plugin changed this call of %s", name, call.GetName())
	s.Run.Notice(changed + ". The model had asked for " + pb.Shorten(asked, maxReason, " […] "))
	return changed + " to " + pb.Shorten(call.GetArguments(), maxReason, " […] "), nil
}

// rewrites reports whether a hook wants other arguments, and not just the same ones in another order or spacing.
func rewrites(outcome *pb.HookOutcome, call *pb.ToolCall) bool {
	if outcome.Text == nil {
		return false
	}
	var was, now any
	return json.Unmarshal([]byte(call.GetArguments()), &was) != nil || json.Unmarshal([]byte(outcome.GetText()), &now) != nil || !reflect.DeepEqual(was, now)
}

// Screens reports whether any hook sees the tool's results.
func (s Set) Screens(tool string) bool {
	return slices.ContainsFunc(s.Plugins, func(p *Plugin) bool { return Listens(p.Manifest, sdk.OnToolResult, tool) })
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

package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

func (c *Client) hookChecks() (checks []check) {
	add := func(subject string, hooks ...*pb.Hook) {
		run := func(ctx context.Context, answer answer) error {
			for _, hook := range hooks {
				outcome, err := c.hook(ctx, hook, answer)
				if err == nil && outcome.GetRefusal() == "" {
					err = usable(hook, outcome)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}
		checks = append(checks,
			check{subject, "gives an outcome that the host can use", func(ctx context.Context) error { return run(ctx, c.Answer) }},
			check{subject, "gives one when host calls fail", func(ctx context.Context) error { return run(ctx, failing) }})
	}
	for _, spec := range c.Manifest.Hooks {
		subject, hooks := "hook "+string(spec.On), occasions(spec)
		if add(subject, hooks...); spec.On == sdk.OnRunStart {
			checks = append(checks, check{subject, "adds the same text each run", func(ctx context.Context) error { return c.steady(ctx, hooks[0]) }})
		}
	}
	for _, command := range c.Manifest.Slash {
		typed := func(arguments string) *pb.Hook {
			return &pb.Hook{Kind: &pb.Hook_Slash{Slash: &pb.SlashCall{Plugin: c.Manifest.Name, Name: command.Name, Arguments: arguments}}}
		}
		add("command /"+command.Name, typed(""), typed("an example"))
	}
	return checks
}

// occasions returns a plain case of the event, and then those that authors forget.
func occasions(spec sdk.HookSpec) []*pb.Hook {
	tool := slices.Concat(spec.Tools, []string{"bash"})[0]
	calls := []*pb.ToolCall{{Id: "call1", Name: tool, Arguments: `{"command":"ls","path":"README.md"}`}, {Id: "call2", Name: tool, Arguments: "{}"}}
	switch spec.On {
	case sdk.OnInput: // A message may be an image alone.
		return []*pb.Hook{{Kind: &pb.Hook_Input{Input: "Make the tests pass."}}, {Kind: &pb.Hook_Input{}}}
	case sdk.OnRunStart:
		return []*pb.Hook{{Kind: &pb.Hook_RunStart{RunStart: &pb.RunStart{Model: "example/one"}}}}
	case sdk.OnRunEnd:
		return []*pb.Hook{
			{Kind: &pb.Hook_RunEnd{RunEnd: &pb.RunEnd{State: pb.RunState_RUN_STATE_DONE}}},
			{Kind: &pb.Hook_RunEnd{RunEnd: &pb.RunEnd{State: pb.RunState_RUN_STATE_FAILED, Error: pb.Setupf("The model can't be reached.")}}},
		}
	case sdk.OnContext:
		entries := Task(pb.Occasion_OCCASION_THRESHOLD).GetEntries()
		return []*pb.Hook{
			{Kind: &pb.Hook_Context{Context: &pb.NewEntries{Entries: entries[:1]}}},
			{Kind: &pb.Hook_Context{Context: &pb.NewEntries{Entries: entries[1:3]}}},
		}
	case sdk.OnToolCall:
		return []*pb.Hook{{Kind: &pb.Hook_ToolCall{ToolCall: calls[0]}}, {Kind: &pb.Hook_ToolCall{ToolCall: calls[1]}}}
	case sdk.OnToolResult:
		return []*pb.Hook{
			{Kind: &pb.Hook_ToolResult{ToolResult: &pb.FinishedCall{Call: calls[0], Result: &pb.ToolResult{Text: "README.md\n", ExitCode: new(int32(0))}}}},
			{Kind: &pb.Hook_ToolResult{ToolResult: &pb.FinishedCall{Call: calls[1], Result: pb.ToolError("")}}},
		}
	default:
		return []*pb.Hook{{Kind: &pb.Hook_Branch{Branch: &pb.BranchChange{From: 9, To: 3}}}}
	}
}

// usable returns why the host would refuse or ignore an outcome, if it would.
func usable(hook *pb.Hook, outcome *pb.HookOutcome) error {
	for node := range outcome.GetEdits() {
		if node == 0 || !slices.ContainsFunc(hook.GetContext().GetEntries(), func(e *pb.Entry) bool { return e.GetNode() >= node }) {
			return fmt.Errorf("it edits node %d, which it has not been shown", node)
		}
	}
	var arguments map[string]any
	switch text := outcome.GetText(); {
	case outcome.Text == nil:
	case hook.GetInput() != "" && strings.TrimSpace(text) == "":
		return errors.New("it left nothing of the user's message")
	case hook.GetToolCall() != nil && json.Unmarshal([]byte(text), &arguments) != nil:
		return fmt.Errorf("its new arguments are no JSON object: %.200q", text)
	}
	return nil
}

func (c *Client) steady(ctx context.Context, start *pb.Hook) error {
	first, err := c.Hook(ctx, start)
	if err != nil {
		return err
	}
	second, err := c.Hook(ctx, start)
	if err == nil && first.GetText() != second.GetText() {
		return fmt.Errorf("it added %.100q and then %.100q, which costs the provider's whole cache", first.GetText(), second.GetText())
	}
	return err
}

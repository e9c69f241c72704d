package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Tool is something that the model can call.
type Tool struct {
	Spec *pb.ToolSpec
	// Plugin names the process that runs it.
	Plugin string
	// ReadOnly calls run side by side.
	ReadOnly bool
	// Off tools are for the user alone to call.
	Off bool
	// Run makes one call. An error means that it was cut short, and any result then says only what it changed.
	Run func(context.Context, Call) (*pb.ToolResult, error)
	// Forward, if set, makes it stand for tools that the model isn't sent, whose names start with Prefix. It returns
	// the one that a call means, and its arguments. The checks, the hooks and Run then get a call of that tool.
	Forward func(context.Context, *pb.ToolCall) (meant *Tool, arguments string, err error)
	Prefix  string

	compile   sync.Once
	schema    *jsonschema.Resolved
	schemaErr error
}

// A Call is one use of a tool.
type Call struct {
	*pb.ToolCall
	// User is set if the call is the user's own.
	User *pb.UserCall
	// Screened says that hooks will see its result, so the model may get at no part of that in another way.
	Screened bool
	// Output shows the user its progress.
	Output func(string)
}

// CallForUser makes a call of the user's own, and logs its result.
func (a *Agent) CallForUser(ctx context.Context, user *pb.UserCall) {
	a.Log.Append(pb.ToolMessage(user.GetCall(), a.runCall(ctx, user.GetCall(), user)))
}

// maxSideBySide bounds the reads in flight.
const maxSideBySide = 8

// runCalls logs a result for each call, in the order given. Neighbours that
// only read run side by side. Any other call runs alone.
func (a *Agent) runCalls(ctx context.Context, calls []*pb.ToolCall, stop pb.StopReason) {
	if stop == pb.StopReason_STOP_REASON_LENGTH {
		// Some servers close the JSON of a call that was cut off, so it may look whole.
		last := calls[len(calls)-1]
		calls = calls[:len(calls)-1]
		defer a.answer(last, pb.ToolError("Not run: the reply reached the output limit in this call. Do the work in smaller calls."))
	}
	type pending struct {
		call   *pb.ToolCall
		result chan *pb.ToolResult
	}
	var reading []pending
	settle := func(keep int) {
		for ; len(reading) > keep; reading = reading[1:] {
			a.answer(reading[0].call, <-reading[0].result)
		}
	}
	for i, call := range calls {
		// Leaving the last call to this goroutine saves most steps a hand-over.
		alone := i == len(calls)-1 && len(reading) == 0
		if tool := a.tool(call.GetName()); tool == nil || !tool.ReadOnly || alone {
			settle(0)
			a.answer(call, a.runCall(ctx, call, nil))
			continue
		}
		settle(maxSideBySide - 1)
		result := make(chan *pb.ToolResult, 1)
		reading = append(reading, pending{call, result})
		go func() { result <- a.runCall(ctx, call, nil) }()
	}
	settle(0)
}

func (a *Agent) answer(call *pb.ToolCall, result *pb.ToolResult) {
	a.rut.note(call, result)
	a.Log.Append(pb.ToolMessage(call, result))
}

// runCall turns every failure into a result, so that the model can do better.
func (a *Agent) runCall(ctx context.Context, call *pb.ToolCall, user *pb.UserCall) *pb.ToolResult {
	tool := a.tool(call.GetName())
	if tool == nil || tool.Off && user == nil && tool.Spec.GetName() == call.GetName() {
		return pb.ToolError(fmt.Sprintf("There is no tool %q. The tools are %s.", call.GetName(), a.toolNames()))
	}
	if tool.Forward != nil {
		meant, arguments, err := tool.Forward(ctx, call)
		if err != nil {
			return pb.ToolError("Not run. " + pb.AsError(err).Advice())
		}
		meant.Run = tool.Run
		tool, call = meant, &pb.ToolCall{Id: call.GetId(), Name: meant.Spec.GetName(), Arguments: arguments}
	}
	arguments, err := tool.check(call.GetArguments())
	if err != nil {
		return pb.ToolError(pb.ValidText(fmt.Sprintf("Not run: %v.", err)))
	}
	checked, note := &pb.ToolCall{Id: call.GetId(), Name: call.GetName(), Arguments: arguments}, ""
	if a.Hooks != nil && user == nil {
		if note, err = a.Hooks.BeforeCall(ctx, checked, tool.check); err != nil && ctx.Err() == nil {
			return pb.ToolError("Not run. " + pb.AsError(err).Advice())
		}
	}
	// A call that may change something is on disk first, so no crash can hide that it ran.
	if ctx.Err() != nil || !tool.ReadOnly && a.Log.Sync() != nil {
		return pb.ToolError("Not run: the run was stopped first.")
	}

	result := a.use(ctx, tool, checked, user)
	if note != "" {
		result.Text = "[" + note + "]\n" + result.GetText()
	}
	if a.Hooks != nil && !user.GetPrivate() {
		a.Hooks.AfterCall(ctx, checked, result)
	}
	return result
}

// use runs a call that has passed every check.
func (a *Agent) use(ctx context.Context, tool *Tool, call *pb.ToolCall, user *pb.UserCall) *pb.ToolResult {
	a.Log.Emit(&pb.Event{Kind: &pb.Event_ToolStart{ToolStart: &pb.ToolStart{CallId: call.GetId(), Plugin: tool.Plugin}}})
	var shown Tail
	result, err := tool.Run(ctx, Call{call, user, a.Hooks != nil && a.Hooks.Screens(call.GetName()), func(text string) {
		shown.Add(text)
		a.Log.Emit(&pb.Event{Kind: &pb.Event_ToolOutput{ToolOutput: &pb.ToolOutput{CallId: call.GetId(), Text: text}}})
	}})
	if err != nil {
		cause := "The run was stopped during this call, so it may be partly done."
		if ctx.Err() == nil {
			cause = pb.AsError(err).Advice()
		}
		result = cmp.Or(result, new(pb.ToolResult))
		result.Text, result.IsError = strings.TrimSpace(strings.TrimRight(shown.String(), "\n")+"\n\n"+cause), true
	}
	result.Plugin = tool.Plugin
	return result
}

func (a *Agent) tool(name string) *Tool {
	i := slices.IndexFunc(a.Tools, func(t *Tool) bool { return t.Spec.GetName() == name })
	if i < 0 {
		i = slices.IndexFunc(a.Tools, func(t *Tool) bool { return t.Prefix != "" && strings.HasPrefix(name, t.Prefix) })
	}
	if i < 0 {
		return nil
	}
	return a.Tools[i]
}

func (a *Agent) toolNames() string {
	var names []string
	for _, tool := range a.Tools {
		if !tool.Off {
			names = append(names, tool.Spec.GetName())
		}
	}
	return cmp.Or(strings.Join(names, ", "), "all switched off")
}

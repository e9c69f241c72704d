// Package agent is the turn loop: ask the model, run the tools that it calls,
// and go round until it calls none. It knows nothing of storage, processes or UI.
package agent

import (
	"context"
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Model writes the next reply to the conversation in the log. It hands the
// reply's deltas to add as they come, and ends with add's error if it has one.
type Model func(ctx context.Context, add func(*pb.Delta) error) (*pb.Finish, error)

// A Log is the session as the loop sees it.
type Log interface {
	// Append adds a finished message, without waiting for the disk. It may give a call another id.
	Append(*pb.Message)
	// Sync waits until all that was appended would survive a crash.
	Sync() error
	// Steer appends the messages with which the user has asked to steer the run, and reports whether there were any.
	Steer(context.Context) bool
	// Emit reports progress. It alone may be called from several goroutines.
	Emit(*pb.Event)
}

// Hooks stand between the model and its tools.
type Hooks interface {
	// BeforeCall may refuse a call, or give it other arguments that pass check. The note tells the model of that.
	BeforeCall(ctx context.Context, call *pb.ToolCall, check func(arguments string) (string, error)) (note string, err error)
	// Screens reports whether AfterCall looks at the tool's results.
	Screens(tool string) bool
	// AfterCall may change a result.
	AfterCall(context.Context, *pb.ToolCall, *pb.ToolResult)
}

// An Agent is a model with tools, at work on one run.
type Agent struct {
	Model   Model
	Tools   []*Tool
	Hooks   Hooks // may be nil
	Log     Log
	Backoff Backoff
	Limits  Limits

	replies int
	cost    float64
	// unpriced says that the cost of the last reply isn't known.
	unpriced bool
	rut      rut
}

// Run takes steps until the model has nothing more to do, a step fails, the run
// has to pause or ctx ends. However it ends, every call in the log has its result.
func (a *Agent) Run(ctx context.Context) error {
	a.rut = rut{}
	for {
		if err := a.pause(); err != nil {
			return err
		}
		reply, err := a.reply(ctx)
		if err != nil {
			return err
		}
		calls := slices.Collect(reply.Calls())
		if len(calls) == 0 {
			return nil
		}
		a.rut.step(func() { a.runCalls(ctx, calls, reply.GetStop()) })
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if a.Log.Steer(ctx) {
			a.rut = rut{}
		}
	}
}

// Package agent is the turn loop: ask the model, run the tools that it calls,
// and go round until it calls none. It knows nothing of storage, processes or UI.
package agent

import (
	"context"
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Model writes replies.
type Model interface {
	// Ref is its name, as PROVIDER/MODEL.
	Ref() string
	// Generate hands the reply's deltas to add as they come, and ends with add's error if it has one.
	Generate(ctx context.Context, prompt *pb.Prompt, messages []*pb.Message, add func(*pb.Delta) error) (*pb.Finish, error)
}

// A Log is the session as the loop sees it.
type Log interface {
	// Context is what the model should see now.
	Context() (*pb.Prompt, []*pb.Message)
	// Append adds a finished message, without waiting for the disk.
	Append(*pb.Message)
	// Sync waits until all that was appended would survive a crash.
	Sync() error
	// Steer appends the messages with which the user has asked to steer the run.
	Steer()
	// Emit reports progress. It alone may be called from several goroutines.
	Emit(*pb.Event)
}

// An Agent is a model with tools, at work on one session.
type Agent struct {
	Model   Model
	Tools   []*Tool
	Log     Log
	Backoff Backoff

	answered bool            // whether the model has replied in this run
	callIDs  map[string]bool // those in use
}

// Run takes steps until the model has nothing more to do, a step fails or ctx
// ends. However it ends, every call in the log has its result.
func (a *Agent) Run(ctx context.Context) error {
	for {
		reply, err := a.reply(ctx)
		if err != nil {
			return err
		}
		calls := slices.Collect(reply.Calls())
		if len(calls) == 0 {
			return nil
		}
		a.runCalls(ctx, calls, reply.GetStop())
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		a.Log.Steer()
	}
}

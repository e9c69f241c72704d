package agent

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/skep-agent/skep/sdk/pb"
)

// maxReplySize is many times what any model can write. It stops a server that never ends.
const maxReplySize = 32 << 20

// reply gets the model's next message and logs it, trying again after a passing fault.
func (a *Agent) reply(ctx context.Context) (*pb.Message, error) {
	prompt, messages := a.Log.Context()
	for attempt := 1; ; attempt++ {
		var draft pb.Draft
		finish, err := a.Model.Generate(ctx, prompt, messages, func(delta *pb.Delta) error {
			if draft.Add(delta); draft.Size() > maxReplySize {
				return pb.Errorf(pb.ErrorKind_ERROR_KIND_BAD_REQUEST, "The model's reply passed %d MiB.", maxReplySize>>20).
					WithFix(`Give the model a "maxTokens" in models.json.`)
			}
			a.Log.Emit(&pb.Event{Kind: &pb.Event_Delta{Delta: delta}})
			return nil
		})
		if err == nil {
			a.answered = true
			reply := a.message(&draft, finish.GetStop(), true)
			reply.Usage = finish.GetUsage()
			a.nameCalls(reply, messages)
			a.Log.Append(reply)
			return reply, nil
		}
		if ctx.Err() != nil {
			a.keepUnfinished(&draft, pb.StopReason_STOP_REASON_STOPPED)
			return nil, context.Cause(ctx)
		}
		delay, again := a.Backoff.after(attempt, pb.AsError(err), a.answered)
		if !again {
			a.keepUnfinished(&draft, pb.StopReason_STOP_REASON_FAILED)
			return nil, err
		}
		a.Log.Emit(&pb.Event{Kind: &pb.Event_Retry{Retry: &pb.Retry{
			Attempt: uint32(attempt), MaxAttempts: uint32(a.Backoff.Attempts),
			DelayMs: uint32(delay.Milliseconds()), Error: pb.AsError(err),
		}}})
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// keepUnfinished logs what the user saw of a reply. Its calls never run, so they go.
func (a *Agent) keepUnfinished(draft *pb.Draft, stop pb.StopReason) {
	if message := a.message(draft, stop, false); len(message.GetParts()) > 0 {
		a.Log.Append(message)
	}
}

func (a *Agent) message(draft *pb.Draft, stop pb.StopReason, withCalls bool) *pb.Message {
	message := &pb.Message{Role: pb.Role_ROLE_ASSISTANT, Model: a.Model.Ref(), Stop: stop}
	for _, delta := range draft.Deltas() {
		if withCalls || delta.GetPart().GetToolCall() == nil {
			message.Parts = append(message.Parts, delta.GetPart())
		}
	}
	return message
}

// nameCalls gives each call an id of its own. Some servers send none, or the same one every time.
func (a *Agent) nameCalls(reply *pb.Message, history []*pb.Message) {
	if a.callIDs == nil {
		a.callIDs = map[string]bool{"": true}
		for _, message := range history {
			for call := range message.Calls() {
				a.callIDs[call.GetId()] = true
			}
		}
	}
	for call := range reply.Calls() {
		for a.callIDs[call.GetId()] {
			call.Id = rand.Text()[:9] // The strictest vendor wants nine letters or digits.
		}
		a.callIDs[call.GetId()] = true
	}
}

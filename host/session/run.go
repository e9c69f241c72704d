package session

import (
	"context"
	"errors"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/sdk/pb"
)

// A run is the work that one message sets off. Its goroutine owns the
// conversation; others only add to its queue, answer it or cancel it.
type run struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	begun  chan struct{} // closed once journal is set
	done   chan struct{} // closed once the session is free for the next run

	journal  *journal
	context  *memory.Context
	attended bool

	mu        sync.Mutex
	queue     []*pb.Node
	questions []*question
	ending    bool
}

func newRun(ctx context.Context) *run {
	r := &run{begun: make(chan struct{}), done: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	return r
}

// begin logs the run's first nodes, in one commit.
func (r *run) begin(j *journal, path []*pb.Node, kit *Kit, text string) {
	r.journal, r.context = j, memory.Of(path)
	nodes := []*pb.Node{{Kind: &pb.Node_RunStart{RunStart: kit.Start}}}
	prompt := &pb.Prompt{System: kit.System}
	for _, tool := range kit.Tools {
		prompt.Tools = append(prompt.Tools, tool.Spec)
	}
	if !proto.Equal(prompt, r.context.Prompt) {
		nodes = append(nodes, &pb.Node{Kind: &pb.Node_Prompt{Prompt: prompt}})
	}
	r.log(append(nodes, messageNode(pb.UserMessage(text)))...)
	close(r.begun)
}

// work runs the agent until neither it nor the queue has more, and logs how it ended.
func (r *run) work(kit *Kit) {
	a := &agent.Agent{Model: kit.Model, Tools: kit.Tools, Backoff: kit.Backoff, Log: r}
	err := a.Run(r.ctx)
	for r.goOn(err) {
		err = a.Run(r.ctx)
	}
	end := &pb.RunEnd{}
	switch {
	case err == nil:
		end.State = pb.RunState_RUN_STATE_DONE
	case errors.Is(err, errStopped):
		end.State = pb.RunState_RUN_STATE_STOPPED
	case errors.Is(err, errClosed):
		end.State = pb.RunState_RUN_STATE_INTERRUPTED
	default:
		end.State, end.Error = pb.RunState_RUN_STATE_FAILED, pb.AsError(err)
	}
	r.log(endNode(end))
	_ = r.journal.close() // Followers have been told of a failure.
}

// add logs a node from outside the run: a notice, or a message to queue. It reports false if the run will take no more.
func (r *run) add(node *pb.Node) bool {
	select {
	case <-r.begun:
	case <-r.done:
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	queued := node.GetQueued() != nil
	if r.ending || queued && r.ctx.Err() != nil {
		return false
	}
	if r.journal.append(node); queued {
		r.queue = append(r.queue, node)
	}
	return true
}

// goOn delivers what waited for the agent to finish: all steering, or else one
// follow-up. If there is none, or the agent didn't finish, the run is ending.
func (r *run) goOn(err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ending = err != nil || r.ctx.Err() != nil || len(r.queue) == 0
	if !r.ending && !r.steer() {
		r.deliver(r.queue[0])
		r.queue = r.queue[1:]
	}
	return !r.ending
}

func (r *run) steer() (delivered bool) {
	r.queue = slices.DeleteFunc(r.queue, func(node *pb.Node) bool {
		if node.GetQueued().GetDelivery() == pb.Delivery_DELIVERY_FOLLOW_UP {
			return false
		}
		r.deliver(node)
		delivered = true
		return true
	})
	return delivered
}

func (r *run) deliver(queued *pb.Node) {
	node := messageNode(pb.UserMessage(queued.GetQueued().GetText()))
	node.Delivers = queued.GetId()
	r.log(node)
}

func (r *run) log(nodes ...*pb.Node) {
	r.journal.append(nodes...)
	for _, node := range nodes {
		r.context.Add(node)
	}
}

// The methods of [agent.Log].

func (r *run) Context() (*pb.Prompt, []*pb.Message) { return r.context.Prompt, r.context.Messages }
func (r *run) Append(message *pb.Message)           { r.log(messageNode(message)) }
func (r *run) Sync() error                          { return r.journal.sync() }
func (r *run) Emit(event *pb.Event)                 { r.journal.emit(event) }

func (r *run) Steer() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steer()
}

func messageNode(message *pb.Message) *pb.Node {
	return &pb.Node{Kind: &pb.Node_Message{Message: message}}
}

func endNode(end *pb.RunEnd) *pb.Node { return &pb.Node{Kind: &pb.Node_RunEnd{RunEnd: end}} }

package session

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A run is the work that one message sets off. Its goroutine owns the
// conversation; others only add to its queue, answer it or cancel it.
type run struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	begun  chan struct{} // closed once journal is set, which for an edit it never is
	done   chan struct{} // closed once the session is free for the next run

	sessions *Sessions
	journal  *journal
	order    Order
	// own is the kit of that order, and kit the one in use. They differ after a plugin's turn.
	own, kit *Kit
	// instructions are what hooks add to the system prompt.
	instructions string
	agent        *agent.Agent
	attended     bool
	room
	// mishap is a failed command, or a refused message. It fails the run only if nothing follows it.
	mishap    error
	replied   bool
	lastReply string
	// command is the slash command under way, until the model has it.
	command *Input

	// logging guards the context while calls, and so their hooks, run side by side.
	logging sync.Mutex
	context *memory.Context

	mu            sync.Mutex
	queue         []*queued
	hurry         context.CancelCauseFunc // ends the step under way, but not the run
	questions     []*question
	asked, ending bool
}

func newRun(s *Sessions) *run {
	r := &run{sessions: s, begun: make(chan struct{}), done: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancelCause(s.ctx)
	return r
}

// begin logs the run's first nodes, in one commit. It returns the first input as queued if hooks must see that first.
func (r *run) begin(j *journal, first Input) (waiting []*queued) {
	kit := r.kit
	r.journal = j
	r.agent = &agent.Agent{Model: r.generate, Tools: kit.Tools, Hooks: kit.Hooks, Log: r, Backoff: kit.Backoff, Limits: kit.Limits}
	// A crash or a move may have left the head within a step, or a plugin's turn.
	nodes := append(closeCalls(r.context, wentBack), r.context.EndOfTurns()...)
	nodes = append(nodes, &pb.Node{Kind: &pb.Node_RunStart{RunStart: kit.Start}})
	if !kit.Hooks.Has(sdk.OnRunStart) {
		nodes = append(nodes, r.briefing()...)
	}
	node := first.Nodes[0]
	if first.hasWords() && kit.Hooks.Has(sdk.OnInput) {
		node = first.queuedNode(pb.Delivery_DELIVERY_STEER)
		waiting = []*queued{{first, node}}
	}
	r.log(append(nodes, node)...)
	r.mu.Lock()
	r.asked = first.asks()
	r.mu.Unlock()
	close(r.begun)
	return waiting
}

// work runs the agent until neither it nor the queue has more, and logs how it ended.
func (r *run) work(first Input, waiting []*queued) {
	ctx := r.nextStretch(r.ctx)
	if r.own.Hooks.Has(sdk.OnRunStart) {
		r.instructions = r.own.Hooks.RunStart(r.ctx, r.own.Start)
		r.log(r.briefing()...)
	}
	asked := r.deliver(ctx, waiting)
	if waiting == nil {
		asked = r.complete(ctx, first)
	}
	err := r.windDown(r.answer(ctx, asked))
	for inputs, ok := r.goOn(err); ok; inputs, ok = r.goOn(err) {
		ctx = r.nextStretch(r.ctx)
		err = r.windDown(r.answer(ctx, r.deliver(ctx, inputs) || errors.Is(err, errHurried)))
	}
	r.collect()
	r.leaveErrand()
	r.log(endNode(ending(cmp.Or(err, r.mishap))))
	_ = r.journal.close() // Followers have been told of a failure.
	r.returnKit()
	r.own.Release()
}

func ending(err error) *pb.RunEnd {
	switch failure := pb.AsError(err); {
	case err == nil:
		return &pb.RunEnd{State: pb.RunState_RUN_STATE_DONE}
	case errors.Is(err, errStopped), errors.Is(err, errHurried):
		return &pb.RunEnd{State: pb.RunState_RUN_STATE_STOPPED}
	case errors.Is(err, errClosed):
		return &pb.RunEnd{State: pb.RunState_RUN_STATE_INTERRUPTED}
	case failure.GetKind() == pb.ErrorKind_ERROR_KIND_PAUSED:
		return &pb.RunEnd{State: pb.RunState_RUN_STATE_PAUSED, Error: failure}
	default:
		return &pb.RunEnd{State: pb.RunState_RUN_STATE_FAILED, Error: failure}
	}
}

// answer runs the agent if the user has asked it something. A command of theirs asks nothing.
func (r *run) answer(ctx context.Context, asked bool) error {
	if !asked {
		return context.Cause(r.ctx)
	}
	if err := r.equip(r.ctx, r.own.Start.GetModel(), r.own.Start.GetMode()); err != nil {
		return err
	}
	return r.think(ctx)
}

// think runs the agent with the kit in use.
func (r *run) think(ctx context.Context) error {
	r.mu.Lock()
	r.asked = true
	r.mu.Unlock()
	r.kit.Occupy()
	return r.agent.Run(ctx)
}

func (r *run) log(nodes ...*pb.Node) {
	r.logging.Lock()
	defer r.logging.Unlock()
	r.journal.append(nodes...)
	for _, node := range nodes {
		r.context.Add(node)
	}
}

// The methods of [agent.Log].

func (r *run) Sync() error          { return r.journal.sync() }
func (r *run) Emit(event *pb.Event) { r.journal.emit(event) }

func (r *run) Append(message *pb.Message) {
	if message.GetRole() == pb.Role_ROLE_ASSISTANT {
		message.Model, r.lastReply = r.kit.Start.GetModel(), message.Text()
	}
	r.context.Prepare(message)
	r.log(messageNode(message))
	if message.GetStop() == pb.StopReason_STOP_REASON_END && !r.replied {
		r.replied = true
		r.entitle()
	}
}

func (r *run) Steer(ctx context.Context) bool {
	r.mu.Lock()
	steering := r.takeSteering()
	r.mu.Unlock()
	return r.deliver(ctx, steering)
}

func (r *run) Head() (uint32, error) { return r.journal.committedHead() }

func messageNode(message *pb.Message) *pb.Node {
	return &pb.Node{Kind: &pb.Node_Message{Message: message}}
}

func noticeNode(text string) *pb.Node {
	return &pb.Node{Kind: &pb.Node_Notice{Notice: pb.ValidText(text)}}
}

func endNode(end *pb.RunEnd) *pb.Node { return &pb.Node{Kind: &pb.Node_RunEnd{RunEnd: end}} }

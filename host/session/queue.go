package session

import (
	"context"
	"errors"
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
)

// An Input is one thing that the user sent.
type Input struct {
	// Typed is the text as they wrote it.
	Typed string
	// Nodes are a message or a slash command with the reads of what it mentions, a command, a pin, or the notice of a compaction or a retry.
	Nodes []*pb.Node
	// Focus, if set, asks for a compaction. It may be empty.
	Focus *string
	// Again asks for the reply that a run failed to get.
	Again bool
}

// asks reports whether the input needs the model.
func (in Input) asks() bool { return in.Again || in.message() != nil }

// message returns nil if the input has none.
func (in Input) message() *pb.Message { return in.Nodes[0].GetMessage() }

func (in Input) queuedNode(delivery pb.Delivery) *pb.Node {
	return &pb.Node{Kind: &pb.Node_Queued{Queued: &pb.Queued{
		Text: in.Typed, LiteralSize: in.message().GetLiteralSize(), Delivery: delivery, Images: slices.Collect(in.message().Images()),
	}}}
}

// check refuses an input that can't start the run.
func (r *run) check(in Input) error {
	c := r.context
	if message := in.message(); message != nil {
		return c.Admit(r.budget, r.prompt(), message)
	}
	if in.Again && !c.AwaitsReply() {
		return pb.BadRequestf("There is nothing to retry: no message is waiting for a reply.").WithFix("Send a message.")
	}
	node := in.Nodes[0].GetUnpin()
	if node != 0 && !slices.ContainsFunc(c.Facts(pb.FactKind_FACT_KIND_PINNED), func(pin *pb.Fact) bool { return pin.GetNode() == node }) {
		return pb.BadRequestf("No rule is pinned at node %d.", node).WithFix("`skep session context` lists those that are.")
	}
	return nil
}

// complete carries out an input whose first node is logged, and reports whether it asks for a reply.
func (r *run) complete(ctx context.Context, in Input) (asked bool) {
	if in.Nodes[0].GetSlash() != nil {
		return r.slash(ctx, in)
	}
	for i, node := range in.Nodes {
		if i > 0 {
			r.log(node)
		}
		if user := node.GetUserCall(); user != nil {
			r.agent.CallForUser(ctx, user)
		}
	}
	if in.Focus != nil {
		if r.mishap = r.compact(ctx, *in.Focus); ctx.Err() != nil {
			r.mishap = nil
		}
	}
	return in.message() != nil || in.Again && r.context.AwaitsReply()
}

// A queued input came during a run. Its node says so in the log.
type queued struct {
	Input
	node *pb.Node
}

// add logs a node from outside the run: a notice, or with its input one to queue. It reports false if the run will take no more.
func (r *run) add(node *pb.Node, in *Input) bool {
	select {
	case <-r.begun:
	case <-r.done:
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ending || in != nil && r.ctx.Err() != nil {
		return false
	}
	if r.journal.append(node); in != nil {
		r.queue = append(r.queue, &queued{*in, node})
	}
	return true
}

// withdraw reports whether the node was still in the queue.
func (r *run) withdraw(node uint32) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.queue, func(q *queued) bool { return q.node.GetId() == node })
	if at < 0 || r.ending {
		return false
	}
	r.queue = slices.Delete(r.queue, at, at+1)
	r.journal.append(&pb.Node{Kind: &pb.Node_Withdrawn{Withdrawn: node}})
	return true
}

func (r *run) deliver(ctx context.Context, inputs []*queued) (asked bool) {
	for _, q := range inputs {
		if err := r.screen(q.Input); err != nil {
			r.mishap = err
			continue
		}
		node := q.Nodes[0]
		node.Delivers = q.node.GetId()
		r.log(node)
		asked = r.complete(ctx, q.Input) || asked
	}
	return asked
}

// goOn returns what waited for the agent to finish: all steering, or else one
// follow-up. If there is none, or the agent didn't finish, the run is ending.
func (r *run) goOn(err error) (inputs []*queued, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ending = r.isLast(err); r.ending {
		return nil, false
	}
	if inputs = r.takeSteering(); inputs == nil && len(r.queue) > 0 {
		inputs, r.queue = r.queue[:1], r.queue[1:]
	}
	return inputs, true
}

// isLast reports whether nothing follows a stretch that ended so. It needs the mutex.
func (r *run) isLast(err error) bool {
	hurried := errors.Is(err, errHurried) // The agent may have taken the queue just before.
	return r.ctx.Err() != nil || !hurried && (err != nil || len(r.queue) == 0)
}

// takeSteering needs the mutex. A slash command may set the agent to work, so it waits as a follow-up does.
func (r *run) takeSteering() (steering []*queued) {
	r.queue = slices.DeleteFunc(r.queue, func(q *queued) bool {
		steers := q.node.GetQueued().GetDelivery() != pb.Delivery_DELIVERY_FOLLOW_UP && q.Nodes[0].GetSlash() == nil
		if steers {
			steering = append(steering, q)
		}
		return steers
	})
	return steering
}

var errHurried = errors.New("the user interrupted the step")

// nextStretch returns the context of the work up to the next [run.interrupt].
func (r *run) nextStretch(parent context.Context) context.Context {
	ctx, hurry := context.WithCancelCause(parent)
	if last := r.swapHurry(hurry); last != nil {
		last(nil)
	}
	return ctx
}

func (r *run) swapHurry(next context.CancelCauseFunc) (last context.CancelCauseFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, r.hurry = r.hurry, next
	return last
}

// interrupt ends the step under way, if anything is waiting for that.
func (r *run) interrupt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queue) > 0 && r.hurry != nil {
		r.hurry(errHurried)
	}
}

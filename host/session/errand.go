package session

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/sdk/pb"
)

// An errand is a strategy at work in the background. A run takes its proposal
// before the next request. If none does, the errand stores it once the session is free.
type errand struct {
	memory *Memory
	task   *pb.Task
	// at is the end of the path that it is about.
	at    uint32
	began time.Time

	cancel context.CancelFunc
	asking chan struct{} // closed once it waits for a model
	done   chan struct{} // closed once proposal and err are set
	ended  chan struct{} // closed once nothing more will come of it
	taken  atomic.Bool

	proposal *pb.Proposal
	err      error
}

// sendErrand starts the session's errand.
func (s *Sessions) sendErrand(id string, m *Memory, c *memory.Context, task *pb.Task) *errand {
	e := &errand{
		memory: m, task: task, at: c.Last(), began: time.Now(),
		asking: make(chan struct{}), done: make(chan struct{}), ended: make(chan struct{}),
	}
	ctx, cancel := context.WithCancel(s.ctx)
	e.cancel = cancel
	s.mu.Lock()
	defer s.mu.Unlock()
	s.errands[e] = id
	s.background.Go(func() {
		defer close(e.ended)
		defer cancel()
		meter := Meter{Background: true, Asking: sync.OnceFunc(func() { close(e.asking) }), Spent: s.charge(id)}
		e.proposal, e.err = m.Propose(ctx, m.Strategy, task, meter)
		if close(e.done); ctx.Err() == nil {
			s.land(ctx, id, e)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.errands, e)
	})
	return e
}

// take reports whether the caller is the one to deal with the errand's proposal.
func (e *errand) take() bool { return e.taken.CompareAndSwap(false, true) }

func (e *errand) abandon() {
	e.take()
	e.cancel()
}

// charge returns how to add a summary's or a title's usage to a session.
func (s *Sessions) charge(id string) func(*pb.Usage) {
	return func(usage *pb.Usage) {
		if err := s.Note(context.WithoutCancel(s.ctx), id, spentNode(usage)); err != nil {
			s.log.Error("can't store a usage", "session", id, "error", err)
		}
	}
}

func spentNode(usage *pb.Usage) *pb.Node {
	return &pb.Node{Kind: &pb.Node_Mark{Mark: &pb.Mark{Kind: &pb.Mark_Spent{Spent: usage}}}}
}

// errandOn returns the errand that an earlier run left on the path to head, if there is one.
// It abandons one whose strategy or model the user has since swapped, perhaps because it is stuck.
func (s *Sessions) errandOn(ctx context.Context, id string, head uint32, m *Memory) *errand {
	for _, e := range s.errandsOf(id) {
		if on, _ := s.store.OnPath(ctx, id, e.at, head); !on || e.taken.Load() {
			continue
		}
		if isClosed(e.done) || e.memory.Strategy == m.Strategy && e.memory.Scribe == m.Scribe {
			return e
		}
		e.abandon()
	}
	return nil
}

// errandsOf returns a session's errands, or all if id is empty.
func (s *Sessions) errandsOf(id string) (errands []*errand) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for e, session := range s.errands {
		if id == "" || session == id {
			errands = append(errands, e)
		}
	}
	return errands
}

// land stores a proposal on the branch that it describes, wherever the head has gone since.
func (s *Sessions) land(ctx context.Context, id string, e *errand) {
	err := s.edit(ctx, id, func(ctx context.Context, editor *Editor) error {
		if !e.take() {
			return nil
		}
		head, about := editor.Session.GetHead(), e.at
		if on, _ := s.store.OnPath(ctx, id, e.at, head); on {
			about = head
		}
		branch, err := s.store.BranchOf(ctx, id, about)
		if err != nil {
			return err
		}
		leaf := branch.GetTip() // A node anywhere else would start a branch that the user hasn't.
		path, err := editor.recent(leaf)
		if err != nil {
			return err
		}
		c := memory.Of(path, e.memory.Model)
		switch node := e.outcome(c, e.memory.Budget); {
		case node == nil, c.Unanswered() != nil:
			return nil
		case leaf == head:
			return editor.Append(node)
		default:
			return editor.Append(HeadAt(leaf), node, HeadAt(head))
		}
	}, func(*run) (bool, error) { return e.taken.Load(), nil })
	if err != nil && ctx.Err() == nil {
		s.log.Error("can't store a compaction", "session", id, "error", err)
	}
}

// outcome returns the node that a finished errand comes to: a compaction, a notice of its failure, or nil.
func (e *errand) outcome(c *memory.Context, budget memory.Budget) *pb.Node {
	compaction, err := accept(c, budget, e.memory.Strategy, e.task, e.proposal, e.err)
	switch {
	case errors.Is(err, memory.ErrNoGain):
		return nil
	case err != nil:
		return noticeNode(err.Error() + " The context stays as it is while it fits, and then Skep cuts it with the ledger.")
	}
	return compactionNode(compaction)
}

var causes = map[pb.Occasion]string{
	pb.Occasion_OCCASION_THRESHOLD: "The window was filling.",
	pb.Occasion_OCCASION_MANUAL:    "You started it.",
	pb.Occasion_OCCASION_LAG:       "The summary caught up with an earlier cut.",
}

// accept returns the compaction for what a strategy returned, or says what went wrong.
func accept(c *memory.Context, budget memory.Budget, strategy string, task *pb.Task, proposal *pb.Proposal, err error) (*pb.Compaction, error) {
	if err != nil {
		return nil, err
	}
	compaction, err := c.Accept(budget, task, proposal)
	if errors.Is(err, memory.ErrNoGain) {
		return nil, err
	} else if err != nil {
		return nil, refused(strategy, err)
	}
	compaction.Strategy, compaction.Cause = strategy, causes[task.GetOccasion()]
	return compaction, nil
}

func refused(strategy string, why error) error {
	return pb.Errorf(pb.ErrorKind_ERROR_KIND_UNSPECIFIED, "Skep refused the proposal of the %s strategy: %v.", strategy, why)
}

func compactionNode(compaction *pb.Compaction) *pb.Node {
	return &pb.Node{Kind: &pb.Node_Compaction{Compaction: compaction}}
}

// Summarising reports whether a model is, or soon will be, writing a summary for the session.
func (s *Sessions) Summarising(id string) bool {
	for _, e := range s.errandsOf(id) {
		if isClosed(e.asking) && !isClosed(e.done) {
			return true
		}
	}
	return false
}

// titleWait is as long as a title is worth waiting for.
const titleWait = 3 * time.Second

// Settle waits for a session's errands, or for all if id is empty, and a little for titles.
func (s *Sessions) Settle(ctx context.Context, id string) error {
	titled, cancel := context.WithTimeout(ctx, titleWait)
	defer cancel()
	wait := func(ctx context.Context, done <-chan struct{}) {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	for _, e := range s.errandsOf(id) {
		wait(ctx, e.ended)
	}
	for session, t := range s.titling.Range {
		if id == "" || session == id {
			wait(titled, t.(*titler).done)
		}
	}
	return context.Cause(ctx)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

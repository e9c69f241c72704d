// Package session runs sessions: it starts and stops their runs, queues what
// the user sends meanwhile, and gives followers every event in order.
package session

import (
	"context"
	"errors"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// A Message is what a user sends.
type Message struct {
	// Session is a whole id, or empty to start a session in Project.
	Session, Project string
	Input
	Delivery pb.Delivery
	Choices
	// Attended says that someone will answer questions.
	Attended bool
}

// Sessions are all the sessions of a store, as one host sees them.
type Sessions struct {
	store     *store.Store
	equipment Equipment
	log       hclog.Logger
	feed      *feed

	ctx   context.Context // ends the runs when the host closes
	close context.CancelCauseFunc

	mu   sync.Mutex
	runs map[string]*run
	// errands has the session of each.
	errands map[*errand]string

	// background is the work that outlasts a run, and titling has a *titler for each session whose title is being written.
	background sync.WaitGroup
	titling    sync.Map
}

var (
	errStopped = errors.New("the user stopped the run")
	errClosed  = errors.New("the host is closing")
)

// New returns the sessions of a store.
func New(store *store.Store, equipment Equipment, log hclog.Logger) *Sessions {
	s := &Sessions{store: store, equipment: equipment, log: log, feed: newFeed(), runs: map[string]*run{}, errands: map[*errand]string{}}
	s.ctx, s.close = context.WithCancelCause(context.Background())
	return s
}

// Send starts a run with the message, or queues it on the run under way. It
// returns once the message is committed, with the session's id and the last node before it.
func (s *Sessions) Send(ctx context.Context, m Message) (id string, after uint32, err error) {
	var writer *store.Writer
	if m.Session == "" {
		if writer, err = s.store.Create(m.Project); err != nil {
			return "", 0, err
		}
		m.Session = writer.Session().GetId()
	}
	for {
		r, isNew := s.claim(m.Session)
		if isNew {
			after, err = s.start(ctx, r, writer, m)
			return m.Session, after, err
		}
		node := m.queuedNode(m.Delivery)
		if r.add(node, &m.Input) {
			return m.Session, node.GetId() - 1, r.journal.sync()
		}
		select {
		case <-r.done: // It was just ending, so the message starts the next.
		case <-ctx.Done():
			return "", 0, context.Cause(ctx)
		}
	}
}

// claim returns the session's run. A new one is the caller's to start.
func (s *Sessions) claim(id string) (r *run, isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.runs[id]; r != nil {
		return r, false
	}
	r = newRun(s)
	s.runs[id] = r
	return r, true
}

// free ends a claim.
func (s *Sessions) free(id string, r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.runs, id)
	r.cancel(nil)
	close(r.done)
}

func (s *Sessions) start(ctx context.Context, r *run, writer *store.Writer, m Message) (after uint32, err error) {
	leave := func() {
		if writer != nil {
			_ = writer.Close()
		}
		s.free(m.Session, r)
	}
	defer func() {
		if r.journal == nil {
			leave()
		}
	}()
	if s.ctx.Err() != nil {
		return 0, errClosed
	}
	if writer == nil {
		if writer, err = s.acquire(ctx, m.Session); err != nil {
			return 0, err
		}
	}
	session := writer.Session()
	id, head := session.GetId(), session.GetHead()
	r.attended = m.Attended
	if err := r.prepare(ctx, session, head, m.Choices, !m.asks()); err != nil {
		return 0, err
	}
	if err := r.check(m.Input); err != nil {
		r.kit.Release()
		return 0, err
	}
	r.errand = s.errandOn(ctx, id, head, r.kit.Memory)
	waiting := r.begin(newJournal(writer, s.feed, r.cancel), m.Input)
	s.background.Go(func() {
		r.work(m.Input, waiting)
		leave()
		// A search would catch up by itself, but then the user would wait.
		if err := s.store.Index(context.WithoutCancel(s.ctx), id); err != nil {
			s.log.Warn("can't index a session", "session", id, "error", err)
		}
	})
	return session.GetLast(), r.journal.sync()
}

// running returns the session's run in this host, if it has one.
func (s *Sessions) running(id string) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[id]
}

// Running returns how many sessions this host is running.
func (s *Sessions) Running() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.runs)
}

// Interrupt ends the step under way in the session's run, if a message is waiting for that.
func (s *Sessions) Interrupt(id string) {
	if r := s.running(id); r != nil {
		r.interrupt()
	}
}

// Withdraw takes a message out of the queue of the session's run.
func (s *Sessions) Withdraw(id string, node uint32) error {
	r := s.running(id)
	if r == nil || !r.withdraw(node) {
		return pb.BadRequestf("That message can't be taken back: it is no longer waiting, or another Skep is running the session.")
	}
	return r.journal.sync()
}

// Stop ends the session's run, if it has one, and waits until it has.
func (s *Sessions) Stop(ctx context.Context, id string) error {
	r := s.running(id)
	if r == nil {
		writer, err := s.acquire(ctx, id)
		if err != nil {
			return err
		}
		return writer.Close()
	}
	r.cancel(errStopped)
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Forget ends a session's work in the background, as it is being deleted.
func (s *Sessions) Forget(id string) {
	for _, e := range s.errandsOf(id) {
		e.abandon()
	}
	if t, ok := s.titling.Load(id); ok {
		t.(*titler).cancel()
	}
}

// Close interrupts every run, and waits until each has saved what it has.
func (s *Sessions) Close() {
	s.close(errClosed)
	s.mu.Lock()
	var ends []chan struct{}
	for _, r := range s.runs {
		ends = append(ends, r.done)
	}
	s.mu.Unlock()
	for _, done := range ends {
		<-done
	}
	s.background.Wait()
}

package session

import (
	"cmp"
	"context"
	"slices"

	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/sdk/pb"
)

// An Editor changes a session between runs.
type Editor struct {
	// Session is as it was when the edit began.
	Session *pb.Session
	claim   *run
	journal *journal
	moved   bool
	recent  func(leaf uint32) ([]*pb.Node, error)
}

// Append commits nodes together, and sets their ids. Each but a mark follows the head.
// If that is in the middle of a step, its calls get results before the model is told anything more.
func (e *Editor) Append(nodes ...*pb.Node) error {
	head, err := e.journal.committedHead()
	if err != nil {
		return err
	}
	for i, node := range nodes {
		if node.GetMark().GetHead() {
			head, e.moved = node.GetParent(), true
		} else if node.GetAside() != "" || node.GetBranchSummary() != nil {
			path, err := e.recent(head)
			if err != nil {
				return err
			}
			nodes = slices.Concat(nodes[:i], closeCalls(memory.Of(path, nil), wentBack), nodes[i:])
			break
		}
	}
	e.journal.append(nodes...)
	return e.journal.sync()
}

// HeadAt returns the mark that makes a node the head.
func HeadAt(node uint32) *pb.Node {
	return &pb.Node{Parent: node, Kind: &pb.Node_Mark{Mark: &pb.Mark{Kind: &pb.Mark_Head{Head: true}}}}
}

// Edit has the session, named by its whole id, to itself while change runs: a message that
// comes meanwhile waits. It waits for other edits and for a compaction, but not for a model at work.
func (s *Sessions) Edit(ctx context.Context, id string, change func(context.Context, *Editor) error) error {
	changeAndTell := func(ctx context.Context, e *Editor) error {
		if err := change(ctx, e); err != nil {
			return err
		}
		if err := s.tellOfMove(ctx, e); err != nil {
			s.log.Warn("can't run the hooks on a move", "session", id, "error", err)
		}
		return nil
	}
	return s.edit(ctx, id, changeAndTell, func(r *run) (bool, error) {
		if r.atWork() {
			return true, pb.Errorf(pb.ErrorKind_ERROR_KIND_BAD_REQUEST, "The session is running.").WithFix("Stop it first, or wait for it.")
		}
		return false, nil
	})
}

// Note commits a mark or a notice, during a run or between two.
func (s *Sessions) Note(ctx context.Context, id string, node *pb.Node) error {
	return s.edit(ctx, id, func(_ context.Context, e *Editor) error { return e.Append(node) }, func(r *run) (bool, error) {
		if r.add(node, nil) {
			return true, r.journal.sync()
		}
		return false, nil
	})
}

// Notify adds a notice for the user to a session.
func (s *Sessions) Notify(id, text string) {
	if err := s.Note(context.WithoutCancel(s.ctx), id, noticeNode(text)); err != nil {
		s.log.Error("can't store a notice", "session", id, "notice", text, "error", err)
	}
}

// Announce tells followers that a session has been made or deleted behind their backs.
func (s *Sessions) Announce() { s.feed.announce() }

// edit runs change once the session is free, unless instead settles the matter with the run that has it.
func (s *Sessions) edit(ctx context.Context, id string, change func(context.Context, *Editor) error, instead func(*run) (settled bool, err error)) error {
	r, isNew := s.claim(id)
	for ; !isNew; r, isNew = s.claim(id) {
		if settled, err := instead(r); settled {
			return err
		}
		select {
		case <-r.done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	defer s.free(id, r)
	writer, err := s.acquire(ctx, id)
	if err != nil {
		return err
	}
	defer writer.Close()
	defer context.AfterFunc(ctx, func() { r.cancel(context.Cause(ctx)) })()
	e := &Editor{Session: writer.Session(), claim: r, journal: newJournal(writer, s.feed, func(error) {})}
	e.recent = func(leaf uint32) ([]*pb.Node, error) { return s.store.Recent(context.WithoutCancel(ctx), id, leaf) }
	err = change(r.ctx, e)
	return cmp.Or(err, e.journal.close())
}

// atWork reports whether the claim is that of a run that has asked its model something, and isn't ending.
func (r *run) atWork() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.asked && !r.ending
}

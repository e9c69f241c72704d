package session

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
)

// A question is open until it is settled.
type question struct {
	*pb.Question
	settled chan struct{} // closed once choice and values are set
	choice  pb.Choice
	values  map[string]string
}

// Ask puts a question to the user, and waits. With no one there, or once the run stops, the answer is no.
func (r *run) Ask(ctx context.Context, q *pb.Question) (pb.Choice, map[string]string) {
	q.Id = rand.Text()[:8]
	open := &question{Question: q, settled: make(chan struct{})}
	r.mu.Lock()
	if !r.attended || r.ending {
		r.mu.Unlock()
		return pb.Choice_CHOICE_NO, nil
	}
	r.questions = append(r.questions, open)
	r.journal.emit(&pb.Event{Kind: &pb.Event_Question{Question: q}})
	r.mu.Unlock()
	select {
	case <-open.settled:
		return open.choice, open.values
	case <-ctx.Done():
	case <-r.ctx.Done():
	}
	_ = r.settle(q.GetId(), pb.Choice_CHOICE_NO, nil) // The user may just have answered, too late.
	return pb.Choice_CHOICE_NO, nil
}

var errNoQuestion = pb.BadRequestf("That question is no longer open, or has no such answer.")

func (r *run) settle(id string, choice pb.Choice, values map[string]string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.questions, func(q *question) bool { return q.GetId() == id })
	if i < 0 || choice != pb.Choice_CHOICE_NO && !slices.Contains(r.questions[i].GetChoices(), choice) {
		return errNoQuestion
	}
	q := r.questions[i]
	if q.choice = choice; choice != pb.Choice_CHOICE_NO {
		if q.values, err = fill(q.GetFields(), values); err != nil {
			return err
		}
	}
	r.journal.emit(&pb.Event{Kind: &pb.Event_Answered{Answered: id}})
	close(q.settled)
	r.questions = slices.Delete(r.questions, i, i+1)
	return nil
}

// Answer settles an open question of the session's run. It stays open if a value doesn't suit its field.
func (s *Sessions) Answer(session, question string, choice pb.Choice, values map[string]string) error {
	r := s.running(session)
	if r == nil {
		return errNoQuestion
	}
	return r.settle(question, choice, values)
}

// Waiting reports whether the session's run in this host has a question open.
func (s *Sessions) Waiting(session string) bool { return s.feed.hasQuestion(session) }

package session

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	// A message of one line and this many characters is its own title.
	shortMessage = 60
	// A title that has failed is tried again for this many messages.
	titleTries = 3
)

// A titler is a title that is being written.
type titler struct {
	done   <-chan struct{}
	cancel context.CancelFunc
}

// entitle has a model name the session, in the background, if it needs that and someone is there to read it.
func (r *run) entitle() {
	s, id, words := r.sessions, r.journal.session, r.context.Facts(pb.FactKind_FACT_KIND_SAID)
	write := r.kit.Memory.Title
	if write == nil || !r.attended || len(words) == 0 || len(words) > titleTries {
		return
	}
	first := strings.TrimSpace(words[0].GetText())
	if !strings.Contains(first, "\n") && utf8.RuneCountInString(first) <= shortMessage {
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	if _, busy := s.titling.LoadOrStore(id, &titler{ctx.Done(), cancel}); busy {
		cancel()
		return
	}
	s.background.Go(func() {
		defer cancel()
		defer s.titling.Delete(id)
		title, err := write(ctx, first, Meter{Background: true, Spent: s.charge(id)})
		if err == nil {
			mark := &pb.Mark{Kind: &pb.Mark_SuggestedTitle{SuggestedTitle: title}}
			err = s.Note(context.WithoutCancel(s.ctx), id, &pb.Node{Kind: &pb.Node_Mark{Mark: mark}})
		}
		if err != nil && ctx.Err() == nil {
			s.log.Warn("can't title a session", "session", id, "error", err)
		}
	})
}

package session

import (
	"context"
	"time"

	"github.com/skep-agent/skep/sdk/pb"
)

// pollInterval is how often a follower looks for other hosts' commits.
const pollInterval = 250 * time.Millisecond

// Follow hands emit every node of the session numbered above after, once and in
// order, with live progress between them, until ctx ends or emit fails. It also
// says when the list of sessions may have changed, even if id is empty.
func (s *Sessions) Follow(ctx context.Context, id string, after uint32, emit func(events []*pb.Event, listChanged bool) error) error {
	f := &follower{session: id, wake: make(chan struct{}, 1)}
	defer s.feed.detach(f)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()

	version, elsewhere := int64(-1), false
	behind, listChanged := true, true
	for {
		var events []*pb.Event
		if behind {
			var err error
			if events, err = s.catchUp(ctx, f, &after); err != nil {
				return err
			}
			behind, listChanged = false, true
		} else {
			select {
			case <-f.wake:
				taken := s.feed.take(f)
				events = inSequence(taken.events, &after)
				behind = taken.overflowed() || len(events) < len(taken.events)
				listChanged = taken.listChanged
			case <-poll.C:
				now, err := s.store.ForeignVersion(ctx)
				if err != nil {
					return err
				}
				listChanged, version = now != version, now
				if listChanged || elsewhere {
					elsewhere = s.Recover(ctx)
				}
				if listChanged && id != "" && !s.feed.isOpen(id) {
					session, err := s.store.Session(ctx, id)
					behind = err == nil && session.GetLast() > after
				}
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if len(events) > 0 || listChanged {
			if err := emit(events, listChanged); err != nil {
				return err
			}
		}
	}
}

// catchUp returns the events that bring a follower from node after to the present.
func (s *Sessions) catchUp(ctx context.Context, f *follower, after *uint32) ([]*pb.Event, error) {
	last, replay := s.feed.attach(f)
	if f.session == "" {
		return nil, nil
	}
	nodes, err := s.store.Nodes(ctx, f.session, *after, last)
	if err != nil {
		return nil, err
	}
	var events []*pb.Event
	for _, node := range nodes {
		events = append(events, nodeEvent(f.session, node))
		*after = node.GetId()
	}
	events = append(events, &pb.Event{Session: f.session, Kind: &pb.Event_Resync{Resync: &pb.Resync{}}})
	return append(events, replay...), nil
}

// inSequence returns events up to the first node that isn't the next one.
// Such a node means that another host wrote, or that a catch-up overtook the feed.
func inSequence(events []*pb.Event, after *uint32) []*pb.Event {
	for i, event := range events {
		if node := event.GetNode(); node != nil {
			if node.GetId() != *after+1 {
				return events[:i]
			}
			*after++
		}
	}
	return events
}

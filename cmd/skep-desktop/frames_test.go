package main

import (
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

func TestAFastStreamIsSentOnceAFrameAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const total, perFrame = 1000, 100
		var frames, events, changes int
		err := inFrames(func(emit func(*apipb.WatchResponse) error) error {
			for i := range uint32(total) {
				event := &pb.Event{Kind: &pb.Event_Node{Node: &pb.Node{Id: i}}}
				_ = emit(&apipb.WatchResponse{Events: []*pb.Event{event}, SessionsChanged: i == total/3})
				time.Sleep(frameTime / perFrame)
			}
			return io.EOF
		}, func(frame *apipb.WatchResponse) {
			frames++
			if frame.GetSessionsChanged() {
				changes++
			}
			for _, event := range frame.GetEvents() {
				if id := int(event.GetNode().GetId()); id != events {
					t.Errorf("event %d came in place of %d", id, events)
				}
				events++
			}
		})
		if !errors.Is(err, io.EOF) || events != total || changes != 1 || frames > total/perFrame+2 {
			t.Errorf("got %d events and %d changes in %d frames, then %v", events, changes, frames, err)
		}
	})
}

func TestDeltasAreJoinedButNeverAcrossAnotherEvent(t *testing.T) {
	delta := func(index uint32, text string) *pb.Event {
		return &pb.Event{Kind: &pb.Event_Delta{Delta: &pb.Delta{Index: index, Part: pb.TextPart(text)}}}
	}
	retry := &pb.Event{Kind: &pb.Event_Retry{Retry: &pb.Retry{}}}
	var got []string
	for _, event := range joinDeltas([]*pb.Event{delta(0, "a"), delta(1, "x"), delta(0, "b"), retry, delta(0, "c"), delta(0, "d")}) {
		got = append(got, event.GetDelta().GetPart().GetText())
	}
	if want := []string{"ab", "x", "", "cd"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

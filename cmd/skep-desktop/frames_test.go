package main

import (
	"errors"
	"io"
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

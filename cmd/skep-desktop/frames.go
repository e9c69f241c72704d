package main

import (
	"time"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

// The page draws a stream less often still.
const frameTime = 32 * time.Millisecond

// inFrames runs follow and joins its responses, so that send is called at most once a frame.
// Each call of send is a script for the web view to run, and thousands a second stall it.
func inFrames(follow func(emit func(*apipb.WatchResponse) error) error, send func(*apipb.WatchResponse)) error {
	responses := make(chan *apipb.WatchResponse)
	ended := make(chan error)
	go func() {
		ended <- follow(func(response *apipb.WatchResponse) error {
			responses <- response
			return nil
		})
	}()

	var frame *apipb.WatchResponse
	var due <-chan time.Time // nil when idle, so the first response after a pause goes at once
	for {
		select {
		case response := <-responses:
			if frame == nil {
				frame = &apipb.WatchResponse{}
			}
			frame.Events = append(frame.Events, response.GetEvents()...)
			frame.SessionsChanged = frame.GetSessionsChanged() || response.GetSessionsChanged()
		case <-due:
			due = nil
		case err := <-ended:
			if frame != nil {
				send(frame)
			}
			return err
		}
		if frame != nil && due == nil {
			frame.Events = joinDeltas(frame.GetEvents())
			send(frame)
			frame, due = nil, time.After(frameTime)
		}
	}
}

// joinDeltas gives each run of deltas as one for each part, which the page decodes far sooner.
func joinDeltas(events []*pb.Event) (joined []*pb.Event) {
	var draft pb.Draft
	for i, event := range events {
		if event.GetDelta() == nil {
			joined = append(joined, event)
			continue
		}
		draft.Add(event.GetDelta())
		if i+1 == len(events) || events[i+1].GetDelta() == nil {
			for _, delta := range draft.Deltas() {
				joined = append(joined, &pb.Event{Session: event.GetSession(), Kind: &pb.Event_Delta{Delta: delta}})
			}
			draft = pb.Draft{}
		}
	}
	return joined
}

package main

import (
	"time"

	"github.com/skep-agent/skep/host/api/apipb"
)

const frameTime = 16 * time.Millisecond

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
			send(frame)
			frame, due = nil, time.After(frameTime)
		}
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

// A follower shows one run, and answers its questions.
type follower struct {
	skep *api.Service
	show func(*pb.Event) error
	// user is nil if there is no one to ask.
	user  *terminal
	calls map[string]*pb.ToolCall
}

func newFollower(skep *api.Service, asJSON bool) *follower {
	f := &follower{skep: skep, show: newProgress().show, user: openTerminal(), calls: map[string]*pb.ToolCall{}}
	if asJSON {
		f.show = func(event *pb.Event) error { return printJSON(event) }
	}
	return f
}

// drainTime is how long the end of a stopped run may take to print, should its reader have stalled.
const drainTime = 2 * time.Second

// follow shows each event after the given node, to the end of the run. If ctx ends first, it stops the run.
func (f *follower) follow(ctx context.Context, session string, after uint32) error {
	toTheEnd, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	shown := make(chan error, 1)
	go func() { shown <- f.showToEnd(ctx, toTheEnd, &apipb.WatchRequest{Session: session, After: after}) }()
	select {
	case err := <-shown:
		return err
	case <-ctx.Done():
	}
	_, _ = f.skep.Stop(toTheEnd, &apipb.StopRequest{Session: session}) // The run's last event says how it ended.
	select {
	case err := <-shown:
		return err
	case <-time.After(drainTime):
		return exitInterrupted
	}
}

func (f *follower) showToEnd(ctx, toTheEnd context.Context, req *apipb.WatchRequest) error {
	var end *pb.RunEnd
	ended := errors.New("the run has ended")
	err := f.skep.Follow(toTheEnd, req, func(resp *apipb.WatchResponse) error {
		for _, event := range resp.GetEvents() {
			if err := f.show(event); err != nil {
				return err
			}
			f.answer(ctx, event)
			if halt := event.GetHalt(); halt != nil {
				return halt
			}
			if end = event.GetNode().GetRunEnd(); end != nil {
				return ended
			}
		}
		return nil
	})
	switch end.GetState() {
	case pb.RunState_RUN_STATE_UNSPECIFIED:
		return err
	case pb.RunState_RUN_STATE_DONE:
		return nil
	case pb.RunState_RUN_STATE_FAILED, pb.RunState_RUN_STATE_PAUSED:
		return end.GetError()
	default:
		fmt.Fprintln(os.Stderr, "Stopped. `skep run --continue` goes on from here.")
		return exitInterrupted
	}
}

func (f *follower) answer(ctx context.Context, event *pb.Event) {
	for call := range event.GetNode().CallsAsMade() {
		f.calls[call.GetId()] = call
	}
	delete(f.calls, event.GetNode().GetMessage().Result().GetCallId())
	if q := event.GetQuestion(); q != nil && f.user != nil {
		answer := &apipb.AnswerRequest{Session: event.GetSession(), Question: q.GetId()}
		if q.GetPlugin() != "" {
			answer.Choice, answer.Values = f.user.fill(ctx, q)
		} else {
			answer.Choice = f.user.ask(ctx, q, f.calls[q.GetCallId()])
		}
		_, _ = f.skep.Answer(ctx, answer) // A stop may have closed the question meanwhile.
	}
}

// showNotices tells the user what the sandbox does to a session's jobs from now on, until ctx ends.
func showNotices(ctx context.Context, skep *api.Service, session string) error {
	got, err := skep.GetSession(ctx, &apipb.GetSessionRequest{Session: session, Limit: 1})
	if err == nil {
		err = skep.Follow(ctx, &apipb.WatchRequest{Session: session, After: got.GetSession().GetLast()}, func(resp *apipb.WatchResponse) error {
			for _, event := range resp.GetEvents() {
				if notice := event.GetNode().GetNotice(); notice != "" {
					fmt.Fprintln(os.Stderr, printable(notice))
				}
			}
			return nil
		})
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx)) {
		return nil
	}
	return err
}

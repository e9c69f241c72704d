package session

import (
	"math"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/sdk/pb"
)

// maxBacklog is about how many bytes may wait for a follower. One that falls
// further behind catches up from the store, so it never holds up a run.
const maxBacklog = 8 << 20

// A feed carries this host's events to its followers.
type feed struct {
	mu        sync.Mutex
	live      map[string]*progress // for each session that this host is writing
	halted    map[string]*pb.Event // how its last run here ended, if no node could say
	followers map[*follower]bool
}

type follower struct {
	session string
	wake    chan struct{}
	backlog // guarded by the feed's mutex
}

type backlog struct {
	events      []*pb.Event
	size        int
	listChanged bool
}

func (b backlog) overflowed() bool { return b.size > maxBacklog }

func newFeed() *feed {
	return &feed{live: map[string]*progress{}, halted: map[string]*pb.Event{}, followers: map[*follower]bool{}}
}

func (f *feed) open(session string, last uint32) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.halted, session)
	f.live[session] = &progress{last: last}
}

func (f *feed) close(session string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if notice := f.live[session].notice; notice.GetHalt() != nil {
		f.halted[session] = notice
	}
	delete(f.live, session)
}

func (f *feed) isOpen(session string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.live[session] != nil
}

func (f *feed) hasQuestion(session string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.live[session]
	return p != nil && len(p.questions) > 0
}

func (f *feed) publish(session string, events []*pb.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	size, listChanged := 0, false
	for _, event := range events {
		f.live[session].add(event)
		size += 256 + proto.Size(event)
		node := event.GetNode()
		listChanged = listChanged || node.GetRunStart() != nil || node.GetRunEnd() != nil || node.GetMark() != nil ||
			event.GetQuestion() != nil || event.GetAnswered() != ""
	}
	for follower := range f.followers {
		if follower.session != session && !listChanged {
			continue
		}
		follower.listChanged = follower.listChanged || listChanged
		if follower.session == session && !follower.overflowed() {
			follower.events = append(follower.events, events...)
			follower.size += size
		}
		follower.rouse()
	}
}

// announce tells every follower that the list of sessions has changed.
func (f *feed) announce() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for follower := range f.followers {
		follower.listChanged = true
		follower.rouse()
	}
}

func (f *follower) rouse() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// attach gives the follower every event from now on. It returns the last node
// before those, as far as the feed knows, and the progress since that node.
func (f *feed) attach(to *follower) (last uint32, replay []*pb.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.followers[to] = true
	to.backlog = backlog{}
	if p := f.live[to.session]; p != nil {
		return p.last, p.replay(to.session)
	}
	if halt := f.halted[to.session]; halt != nil {
		replay = append(replay, halt)
	}
	return math.MaxUint32, replay
}

func (f *feed) detach(from *follower) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.followers, from)
}

func (f *feed) take(from *follower) backlog {
	f.mu.Lock()
	defer f.mu.Unlock()
	taken := from.backlog
	from.backlog = backlog{}
	return taken
}

// progress is what has happened in a run that no node records yet.
type progress struct {
	last      uint32
	draft     pb.Draft
	calls     []*runningCall
	questions []*pb.Event
	statuses  []*pb.Event
	// notice is a retry or a silence that is being waited out, or a halt.
	notice *pb.Event
}

type runningCall struct {
	start  *pb.ToolStart
	output agent.Tail
}

func (p *progress) add(event *pb.Event) {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Delta:
		p.draft.Add(kind.Delta)
		p.notice = nil
	case *pb.Event_Retry, *pb.Event_Halt:
		p.draft, p.notice = pb.Draft{}, event
	case *pb.Event_Waiting:
		p.notice = event
	case *pb.Event_Question:
		p.questions = append(p.questions, event)
	case *pb.Event_Answered:
		p.questions = slices.DeleteFunc(p.questions, func(e *pb.Event) bool { return e.GetQuestion().GetId() == kind.Answered })
	case *pb.Event_Status:
		p.statuses = slices.DeleteFunc(p.statuses, func(e *pb.Event) bool { return e.GetStatus().GetPlugin() == kind.Status.GetPlugin() })
		p.statuses = append(p.statuses, event)
	case *pb.Event_ToolStart:
		p.calls = append(p.calls, &runningCall{start: kind.ToolStart})
	case *pb.Event_ToolOutput:
		for _, call := range p.calls {
			if call.start.GetCallId() == kind.ToolOutput.GetCallId() {
				call.output.Add(kind.ToolOutput.GetText())
			}
		}
	case *pb.Event_Node:
		p.last = kind.Node.GetId()
		message := kind.Node.GetMessage()
		if message.GetRole() == pb.Role_ROLE_ASSISTANT || kind.Node.GetRunEnd() != nil {
			p.draft, p.notice = pb.Draft{}, nil
		}
		p.calls = slices.DeleteFunc(p.calls, func(call *runningCall) bool {
			return call.start.GetCallId() == message.Result().GetCallId()
		})
	}
}

func (p *progress) replay(session string) []*pb.Event {
	var events []*pb.Event
	for _, delta := range p.draft.Deltas() {
		events = append(events, &pb.Event{Session: session, Kind: &pb.Event_Delta{Delta: delta}})
	}
	if p.notice != nil {
		events = append(events, p.notice)
	}
	for _, call := range p.calls {
		output := &pb.ToolOutput{CallId: call.start.GetCallId(), Text: call.output.String()}
		events = append(events,
			&pb.Event{Session: session, Kind: &pb.Event_ToolStart{ToolStart: call.start}},
			&pb.Event{Session: session, Kind: &pb.Event_ToolOutput{ToolOutput: output}})
	}
	return slices.Concat(events, p.statuses, p.questions)
}

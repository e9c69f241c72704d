package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// A world is a scripted [session.Equipment]: a model, two tools and a strategy with whims. It notes each broken promise.
type world struct {
	db *store.Store

	mu      sync.Mutex
	model   *pb.Model
	counts  bool // whether the server reports usage
	steps   []step
	whims   []whim
	asked   int
	serial  int
	release chan struct{} // closed, and replaced, to let late answers through
	faults  []string
}

// A step is one reply of the model's.
type step struct {
	// Results has the size in bytes of each call's result, and Said that of the reply's own text.
	Results []int
	Said    int
	// Dense results are digits, which Skep takes for far more tokens than this server does.
	Dense, Release, Overflow, Break bool
}

func (w *world) with(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) releaseLate() {
	close(w.release)
	w.release = make(chan struct{})
}

// text returns about so many bytes, whose first and last words are in no other text.
func (w *world) text(size int) string {
	w.serial++
	return fmt.Sprintf("start%d; %s ;end%d.", w.serial, strings.Repeat("something ", size/10), w.serial)
}

func (w *world) Memory(context.Context, *pb.Session) (*session.Memory, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	oneSlot := w.model.GetId() == "small"
	return &session.Memory{
		Model: w.model, Budget: memory.Budget{Window: int(w.model.GetContextWindow()), Threshold: 0.8},
		Strategy: "whimsical", Propose: w.propose, Waits: func() bool { return oneSlot },
	}, nil
}

func (w *world) Listens(*pb.Session, sdk.Event) bool { return false }

func (w *world) Kit(ctx context.Context, order session.Order) (*session.Kit, error) {
	m, _ := w.Memory(ctx, order.Session)
	tool := func(name string) *agent.Tool {
		return &agent.Tool{Spec: &pb.ToolSpec{Name: name, Parameters: `{"type":"object"}`}, Plugin: name, ReadOnly: name == "read", Run: w.call}
	}
	return &session.Kit{
		Start: &pb.RunStart{Model: m.Model.Ref()}, Memory: m, Tools: []*agent.Tool{tool("read"), tool("bash")},
		System: strings.Repeat("instruction ", 500) + m.Model.GetId(), Occupy: func() {}, Release: func() {},
		Model: func(ctx context.Context, request *memory.Request, add func(*pb.Delta) error) (*pb.Finish, error) {
			head, err := order.Run.Head()
			if err == nil {
				err = audit(context.WithoutCancel(ctx), w.db, order.Session.GetId(), head, m.Model, request)
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			if err != nil {
				w.faults = append(w.faults, fmt.Sprintf("the request at node %d: %v", head, err))
			}
			return w.reply(request, add)
		},
	}, nil
}

type arguments struct {
	Command, Path string `json:",omitempty"`
	Size          int
	Dense         bool
}

func (w *world) reply(request *memory.Request, add func(*pb.Delta) error) (*pb.Finish, error) {
	var next step
	if len(w.steps) > 0 {
		next, w.steps = w.steps[0], w.steps[1:]
	}
	if next.Release {
		w.releaseLate()
	}
	if next.Overflow {
		return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_OVERFLOW, "scripted")
	}
	parts := []*pb.Part{pb.ThinkingPart("hmm"), pb.TextPart(w.text(next.Said))}
	for i, size := range next.Results {
		w.serial++
		name, args := "read", arguments{Path: fmt.Sprintf("folder%d/file%d", w.serial%5, w.serial), Size: size, Dense: next.Dense}
		if w.serial%2 == 0 {
			name, args.Command = "bash", fmt.Sprint("make ", w.serial)
		}
		encoded, _ := json.Marshal(args)
		// Some servers give every reply's calls the same ids.
		parts = append(parts, pb.CallPart(&pb.ToolCall{Id: fmt.Sprint("call_", i), Name: name, Arguments: string(encoded)}))
	}
	for i, part := range parts {
		if err := add(&pb.Delta{Index: uint32(i), Part: part}); err != nil {
			return nil, err
		}
	}
	if next.Break {
		return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_NETWORK, "scripted")
	}
	finish := &pb.Finish{Stop: pb.StopReason_STOP_REASON_END}
	if w.counts {
		finish.Usage = &pb.Usage{Input: uint32(tokensOf(request))}
	}
	return finish, nil
}

func (w *world) call(_ context.Context, call agent.Call) (*pb.ToolResult, error) {
	var args arguments
	if err := json.Unmarshal([]byte(call.GetArguments()), &args); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	result := &pb.ToolResult{Text: w.text(args.Size), State: map[string]string{args.Path: "seen"}}
	if args.Dense {
		result.Text = strings.ReplaceAll(result.GetText(), "something", "123456789")
	}
	if folder, _, _ := strings.Cut(args.Path, "/"); args.Command == "" {
		result.Instructions = []*pb.Instructions{{Path: folder + "/AGENTS.md", Text: strings.Repeat("nested rule ", 100)}}
	} else {
		result.ExitCode, result.IsError, result.ChangedPaths = new(int32(args.Size%2)), args.Size%2 == 1, []string{args.Path}
	}
	return result, nil
}

// A whim is what the strategy does on one occasion.
type whim struct {
	Kind string
	// Pick chooses among the entries. A late answer waits for the release, and a hung one for ever.
	Pick int
	Pace string
}

var (
	whimKinds = []string{"mask", "summary", "mask", "early cut", "bare cut", "any cut", "any mask", "cut past the end", "oversize", "full size", "blank", "error", "nothing"}
	whimPaces = []string{"prompt", "prompt", "late", "late", "hung"}
)

func (w *world) propose(ctx context.Context, _ string, task *pb.Task, meter session.Meter) (*pb.Proposal, error) {
	var whim whim
	var summary string
	var release chan struct{}
	w.with(func() {
		whim, summary, release = w.whims[w.asked%len(w.whims)], w.text(200), w.release
		w.asked++
	})
	if meter.Background && whim.Pace != "prompt" {
		if meter.Asking(); whim.Pace == "hung" {
			release = nil
		}
		select {
		case <-release:
			meter.Spent(&pb.Usage{Input: 1})
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	pick := func(fits func(*pb.Entry) bool) uint32 {
		entries := slices.DeleteFunc(slices.Clone(task.GetEntries()), func(e *pb.Entry) bool { return !fits(e) })
		if len(entries) == 0 {
			return 0
		}
		return entries[whim.Pick%len(entries)].GetNode()
	}
	anyNode := pick(func(*pb.Entry) bool { return true })
	proposal := &pb.Proposal{Cut: task.GetTail(), Summary: summary}
	if task.GetOccasion() == pb.Occasion_OCCASION_BRANCH && whim.Pick%2 == 0 {
		return proposal, nil // Few whims would ever give a branch its summary.
	}
	switch whim.Kind {
	case "mask":
		proposal = new(pb.Proposal)
		for _, e := range task.GetEntries() {
			if e.GetMaskable() > 0 && e.GetNode() < task.GetTail() {
				proposal.Mask = append(proposal.Mask, e.GetNode())
			}
		}
	case "early cut":
		proposal.Cut = pick(func(e *pb.Entry) bool { return e.GetCanCut() && e.GetNode() < task.GetTail() })
	case "bare cut":
		proposal.Summary = ""
	case "any cut":
		proposal.Cut = anyNode
	case "any mask":
		proposal.Mask = []uint32{anyNode, anyNode}
	case "cut past the end":
		proposal.Cut += uint32(whim.Pick) + 1
	case "oversize":
		proposal.Summary = strings.Repeat("word", int(task.GetWindow()))
	case "full size":
		proposal.Summary = strings.Repeat("word", int(task.GetSummaryTokens()))
	case "blank":
		proposal.Summary = " \n"
	case "error":
		return nil, errors.New("scripted")
	case "nothing":
		return nil, nil
	}
	return proposal, nil
}

package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// A Record is what one session has done to the files. It reads each node of the log once.
type Record struct {
	mu   sync.Mutex
	last uint32
	runs []Run
	// users are the calls of the user's own in the latest run.
	users map[string]bool
	// calls are those of the latest reply.
	calls []*pb.ToolCall
}

// A Run is the work that one message set off, and the rewinds that came after it.
type Run struct {
	start uint32
	// Title is the start of that message. It is empty if the run only ran a command of the user's, or compacted.
	Title string
	Deeds []*pb.Deed
	// Unknown has a reason for each call whose changes weren't recorded.
	Unknown []string
}

// Session returns all of a session's runs as one.
func (r *Record) Session(ctx context.Context, db *store.Store, session *pb.Session) (all Run, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err = r.catchUp(ctx, db, session)
	for _, run := range r.runs {
		all.Deeds, all.Unknown = append(all.Deeds, run.Deeds...), append(all.Unknown, run.Unknown...)
	}
	return all, err
}

// Turn returns the run of the latest message up to a node, as it ended.
func (r *Record) Turn(ctx context.Context, db *store.Store, session *pb.Session, node uint32) (Run, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.catchUp(ctx, db, session)
	for _, run := range slices.Backward(r.runs) {
		if run.start <= node && run.Title != "" {
			run.Deeds = slices.DeleteFunc(slices.Clone(run.Deeds), func(deed *pb.Deed) bool { return deed.GetSettlement() != nil })
			return run, err
		}
	}
	return Run{}, err
}

func (r *Record) catchUp(ctx context.Context, db *store.Store, session *pb.Session) error {
	for r.last < session.GetLast() {
		last := min(r.last+page, session.GetLast())
		nodes, err := db.Nodes(ctx, session.GetId(), r.last, last)
		if err != nil {
			return err
		}
		for _, node := range nodes {
			r.add(node)
		}
		r.last = last
	}
	return nil
}

func (r *Record) add(node *pb.Node) {
	if node.GetRunStart() != nil || r.runs == nil {
		r.runs, r.users = append(r.runs, Run{start: node.GetId()}), map[string]bool{}
	}
	run, message := &r.runs[len(r.runs)-1], node.GetMessage()
	checkpoint := message.Result().GetCheckpoint()
	switch settlement := node.GetMark().GetRewind().GetSettlement(); {
	case settlement != nil:
		run.Deeds = append(run.Deeds, &pb.Deed{Node: node.GetId(), Kind: &pb.Deed_Settlement{Settlement: settlement}})
	case node.GetUserCall() != nil:
		r.users[node.GetUserCall().GetCall().GetId()] = true
	case node.Own() != nil && run.Title == "":
		run.Title = titleOf(node.Own())
	case message.GetRole() == pb.Role_ROLE_ASSISTANT:
		r.calls = slices.Collect(message.Calls())
	case node.GetRevision().GetCall() != nil:
		r.calls = slices.Insert(r.calls, 0, node.GetRevision().GetCall()) // It is found before the model's.
	case checkpoint != nil && !r.users[message.Result().GetCallId()]:
		if checkpoint.GetChanges() != nil || checkpoint.GetKept() != nil {
			command := r.commandOf(message.Result())
			run.Deeds = append(run.Deeds, &pb.Deed{Node: node.GetId(), Kind: &pb.Deed_Checkpoint{Checkpoint: checkpoint}, Command: command})
		}
		if checkpoint.GetMissing() != "" {
			run.Unknown = append(run.Unknown, checkpoint.GetMissing())
		}
	}
}

// commandOf returns what ran, unless that was a tool that names what it changes.
func (r *Record) commandOf(result *pb.ToolResult) string {
	const maxCommand = 16 << 10
	i := slices.IndexFunc(r.calls, func(call *pb.ToolCall) bool { return call.GetId() == result.GetCallId() })
	if i < 0 || result.GetTool() == "write" || result.GetTool() == "edit" {
		return ""
	}
	var arguments struct{ Command string }
	_ = json.Unmarshal([]byte(r.calls[i].GetArguments()), &arguments) // Another tool goes by its name and arguments.
	command := cmp.Or(arguments.Command, result.GetTool()+" "+r.calls[i].GetArguments())
	return strings.Clone(strings.ToValidUTF8(command[:min(len(command), maxCommand)], ""))
}

func titleOf(message *pb.Message) string {
	const maxTitle = 200
	for _, text := range []string{message.GetTyped(), message.Text()} {
		if line, _, _ := strings.Cut(strings.TrimSpace(text), "\n"); line != "" {
			return strings.Clone(strings.ToValidUTF8(line[:min(len(line), maxTitle)], ""))
		}
	}
	return "An image"
}

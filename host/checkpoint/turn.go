package checkpoint

import (
	"context"
	"fmt"
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// A Past is the part of a session that a rewind takes back.
type Past struct {
	// Node is the user's message that began it, or the rewind that is to be undone.
	Node *pb.Node
	// Head is where the conversation goes back to. It is nil for the undo of a rewind that left that alone.
	Head  *uint32
	Deeds []*pb.Deed
	// Unrecorded has a line for each call whose changes are unknown.
	Unrecorded []string
}

// Since returns what the session has done since one of the user's messages on the current branch, or the latest if turn is zero.
// All branches share the files, so it goes by the log.
func Since(ctx context.Context, db *store.Store, session *pb.Session, turn uint32, readOnly func(tool string) bool) (*Past, error) {
	turn, err := findTurn(ctx, db, session, turn)
	if err != nil {
		return nil, err
	}
	head, err := db.TurnStart(ctx, session.GetId(), turn)
	if err != nil {
		return nil, err
	}
	nodes, err := db.Nodes(ctx, session.GetId(), turn-1, session.GetLast())
	if err != nil {
		return nil, err
	}
	past := &Past{Node: nodes[0], Head: &head}
	users := map[string]bool{} // What the user ran is their own work.
	for i, node := range nodes {
		if call := node.GetUserCall().GetCall(); call != nil && i > 0 {
			users[call.GetId()] = true
		}
		if settlement := node.GetMark().GetRewind().GetSettlement(); settlement != nil {
			past.Deeds = append(past.Deeds, &pb.Deed{Node: node.GetId(), Kind: &pb.Deed_Settlement{Settlement: settlement}})
		}
		result := node.GetMessage().Result()
		if result == nil || users[result.GetCallId()] || readOnly(result.GetTool()) {
			continue
		}
		why := result.GetCheckpoint().GetMissing()
		switch {
		case result.GetCheckpoint() != nil:
			past.add(node, result.GetCheckpoint())
		case !result.GetIsError() || result.GetPlugin() != "":
			why = "it has no checkpoint"
		case endsInterrupted(nodes[i:]):
			why = "Skep was interrupted during it"
		}
		if why != "" {
			past.Unrecorded = append(past.Unrecorded, fmt.Sprintf("What the %s call at node %d changed is unknown: %s.", result.GetTool(), node.GetId(), why))
		}
	}
	return past, nil
}

func (p *Past) add(node *pb.Node, checkpoint *pb.Checkpoint) {
	p.Deeds = append(p.Deeds, &pb.Deed{Node: node.GetId(), Kind: &pb.Deed_Checkpoint{Checkpoint: checkpoint}})
}

// endsInterrupted reports whether nodes start with the results that were made up for a host that died.
func endsInterrupted(nodes []*pb.Node) bool {
	i := slices.IndexFunc(nodes, func(node *pb.Node) bool { return node.GetMessage().Result() == nil })
	return i >= 0 && nodes[i].GetRunEnd().GetState() == pb.RunState_RUN_STATE_INTERRUPTED
}

// page is how many nodes a search back from the end reads first.
const page = 256

func findTurn(ctx context.Context, db *store.Store, session *pb.Session, turn uint32) (uint32, error) {
	if turn != 0 {
		nodes, err := db.PathAfter(ctx, session.GetId(), turn-1, session.GetHead())
		if err == nil && (len(nodes) == 0 || nodes[0].GetId() != turn) {
			err = pb.BadRequestf("Node %d is not on the current branch.", turn).WithFix("`skep session tree` shows which are.")
		}
		return turn, err
	}
	for limit := uint32(page); ; limit *= 4 {
		nodes, err := db.Path(ctx, session.GetId(), session.GetHead(), limit)
		if err != nil {
			return 0, err
		}
		for _, node := range slices.Backward(nodes) {
			if node.Own() != nil {
				return node.GetId(), nil
			}
		}
		if len(nodes) < int(limit) {
			return 0, pb.BadRequestf("There is no turn to go back before.")
		}
	}
}

// Rewound returns what the rewind at a node did, or if that is zero, the latest that hasn't been undone.
func Rewound(ctx context.Context, db *store.Store, session *pb.Session, id uint32) (*Past, error) {
	undone := map[uint32]bool{}
	last, first := session.GetLast(), uint32(0)
	if id != 0 {
		last, first = id, id-1
	}
	for ; last > first; last -= min(last-first, page) {
		nodes, err := db.Nodes(ctx, session.GetId(), last-min(last-first, page), last)
		if err != nil {
			return nil, err
		}
		for _, node := range slices.Backward(nodes) {
			switch rewind := node.GetMark().GetRewind(); {
			case rewind == nil:
			case rewind.GetUndone() != 0, rewind.GetSettlement() != nil:
				undone[rewind.GetUndone()] = true
			case id != 0 || !rewind.GetUndo() && !undone[node.GetId()]:
				past := &Past{Node: node, Head: rewind.Head}
				if rewind.GetFiles() != nil {
					past.add(node, rewind.GetFiles())
				}
				return past, nil
			}
		}
	}
	if id != 0 {
		return nil, pb.BadRequestf("Node %d is not a rewind.", id)
	}
	return nil, pb.BadRequestf("This session has no rewind to undo.")
}

package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// GetTree returns a session's branches, its labels and a page of its outline.
func (s *Service) GetTree(ctx context.Context, req *apipb.GetTreeRequest) (_ *apipb.GetTreeResponse, err error) {
	tree := &apipb.GetTreeResponse{}
	if tree.Session, err = s.findSession(ctx, req.GetSession()); err != nil {
		return nil, err
	}
	id := tree.GetSession().GetId()
	if tree.Branches, err = s.Store.Branches(ctx, id); err != nil {
		return nil, err
	}
	if tree.Labels, err = s.Store.Labels(ctx, id); err != nil {
		return nil, err
	}
	if req.Target != nil {
		if tree.LeavesMessages, err = s.leavesMessages(ctx, tree.GetSession(), req.GetTarget()); err != nil {
			return nil, err
		}
	}
	return tree, s.outlinePage(ctx, req, tree)
}

func (s *Service) outlinePage(ctx context.Context, req *apipb.GetTreeRequest, tree *apipb.GetTreeResponse) error {
	id, last, limit := tree.GetSession().GetId(), tree.GetSession().GetLast(), int(min(cmp.Or(req.GetLimit(), 200), 10_000))
	if req.GetBefore() != 0 {
		last = min(last, req.GetBefore()-1)
	}
	only, err := s.Store.BranchOf(ctx, id, req.GetBranch())
	if err != nil {
		return err
	}
	if only != nil {
		last = min(last, only.GetTip())
	}
	always := map[uint32]bool{tree.GetSession().GetHead(): true}
	for _, label := range tree.GetLabels() {
		always[label.GetNode()] = true
	}
	err = s.Store.Backward(ctx, id, last, func(node *pb.Node, branch uint32) bool {
		if only != nil && branch != only.GetId() {
			return node.GetId() > only.GetId()
		}
		if kind, _ := gist(node); len(req.GetKinds()) > 0 && !slices.Contains(req.GetKinds(), kind) && !always[node.GetId()] {
			return true
		}
		if len(tree.GetNodes()) == limit {
			tree.Before = node.GetId() + 1
			return false
		}
		tree.Nodes = append(tree.Nodes, outline(node, branch))
		return true
	})
	slices.Reverse(tree.GetNodes())
	return err
}

// leavesMessages reports whether the last message above the head is off the path to target.
func (s *Service) leavesMessages(ctx context.Context, found *pb.Session, target uint32) (bool, error) {
	shared, err := s.Store.CommonAncestor(ctx, found.GetId(), found.GetHead(), target)
	for at := found.GetHead(); err == nil && at > shared; {
		var node *pb.Node
		if node, err = s.Store.Node(ctx, found.GetId(), at); node.GetMessage() != nil {
			return true, nil
		}
		at = node.GetParent()
	}
	return false, err
}

func outline(node *pb.Node, branch uint32) *apipb.Outline {
	kind, text := gist(node)
	return &apipb.Outline{Id: node.GetId(), Parent: node.GetParent(), Branch: branch, Kind: kind, Text: store.Title(text), Time: node.GetTime()}
}

func gist(node *pb.Node) (apipb.NodeKind, string) {
	for call := range node.CallsAsMade() {
		return apipb.NodeKind_NODE_KIND_CALL, call.GetName() + " " + store.CallText(call)
	}
	if act, ok := node.PluginAct(); ok {
		return apipb.NodeKind_NODE_KIND_PLUGIN, act.Plugin + " " + act.Deed + ": " + act.Words
	}
	switch kind := node.GetKind().(type) {
	case *pb.Node_Slash:
		return apipb.NodeKind_NODE_KIND_USER, kind.Slash.Typed()
	case *pb.Node_Said:
		return apipb.NodeKind_NODE_KIND_NOTE, "(the command went to the model)"
	case *pb.Node_Withdrawn:
		return apipb.NodeKind_NODE_KIND_NOTE, fmt.Sprintf("(message %d was taken back)", kind.Withdrawn)
	case *pb.Node_Revision:
		return apipb.NodeKind_NODE_KIND_NOTE, "The " + kind.Revision.GetPlugin() + " plugin changed what it remembers."
	case *pb.Node_Message:
		switch m := kind.Message; m.GetRole() {
		case pb.Role_ROLE_USER:
			return apipb.NodeKind_NODE_KIND_USER, cmp.Or(m.GetTyped(), m.Text())
		case pb.Role_ROLE_TOOL:
			return apipb.NodeKind_NODE_KIND_RESULT, m.Result().GetText()
		}
		return apipb.NodeKind_NODE_KIND_REPLY, kind.Message.Text()
	case *pb.Node_Compaction:
		return apipb.NodeKind_NODE_KIND_COMPACTION, kind.Compaction.GetCause()
	case *pb.Node_BranchSummary:
		return apipb.NodeKind_NODE_KIND_SUMMARY, kind.BranchSummary.GetSummary()
	case *pb.Node_Pin:
		return apipb.NodeKind_NODE_KIND_PIN, kind.Pin
	case *pb.Node_Unpin:
		return apipb.NodeKind_NODE_KIND_PIN, fmt.Sprintf("(rule %d no longer holds)", kind.Unpin)
	case *pb.Node_RunStart:
		return apipb.NodeKind_NODE_KIND_RUN, "start " + kind.RunStart.GetModel()
	case *pb.Node_Prompt:
		return apipb.NodeKind_NODE_KIND_RUN, "prompt"
	case *pb.Node_RunEnd:
		return apipb.NodeKind_NODE_KIND_RUN, strings.ToLower(strings.TrimPrefix(kind.RunEnd.GetState().String(), "RUN_STATE_"))
	}
	return apipb.NodeKind_NODE_KIND_NOTE, cmp.Or(node.GetNotice(), node.GetAside(), node.GetRepair().GetText(), node.GetQueued().GetText())
}

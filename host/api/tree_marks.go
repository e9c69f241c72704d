package api

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// Mark adds one of the marks that a user may make.
func (s *Service) Mark(ctx context.Context, req *apipb.MarkRequest) (*apipb.MarkResponse, error) {
	found, err := s.findSession(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	id, mark := found.GetId(), proto.CloneOf(req.GetMark())
	node := &pb.Node{Kind: &pb.Node_Mark{Mark: mark}}
	switch kind := mark.GetKind().(type) {
	case *pb.Mark_Label, *pb.Mark_BranchName, *pb.Mark_Dismissed:
		node.Parent = cmp.Or(req.GetNode(), found.GetHead())
		err = s.checkNodeMark(ctx, id, node.GetParent(), mark)
	case *pb.Mark_Title:
		if kind.Title = store.Title(pb.ValidText(strings.Join(strings.Fields(kind.Title), " "))); kind.Title == "" {
			err = pb.BadRequestf("A title can't be empty.")
		}
	case *pb.Mark_Project:
		kind.Project, err = s.Equipment.Root(kind.Project)
	case *pb.Mark_Archived:
	default:
		err = pb.BadRequestf("Only a label, a branch's name, a dismissal, a title, archiving or a project can be marked.")
	}
	if err != nil {
		return nil, err
	}
	if mark.GetProject() != "" { // A run's tools are tied to their folder.
		err = s.Sessions.Edit(ctx, id, func(ctx context.Context, e *session.Editor) error {
			if err := s.relinkWorktree(ctx, found, mark.GetProject()); err != nil {
				return err
			}
			s.Equipment.Forget(e.Session)
			return e.Append(node)
		})
	} else {
		err = s.Sessions.Note(ctx, id, node)
	}
	if err != nil {
		return nil, err
	}
	s.Sessions.Announce()
	found, err = s.findSession(ctx, id)
	return &apipb.MarkResponse{Session: found}, err
}

// checkNodeMark sees that a mark's node is in the tree, and that a label or a name would lead to one place.
func (s *Service) checkNodeMark(ctx context.Context, id string, node uint32, mark *pb.Mark) error {
	branch, err := s.Store.BranchOf(ctx, id, node)
	if err != nil {
		return err
	}
	name := mark.GetLabel() + mark.GetBranchName()
	switch {
	case branch == nil:
		return pb.BadRequestf("The session is at its very start, where there is no node to mark.").WithFix("Name a node.")
	case mark.GetDismissed() && branch.GetState() != pb.RunState_RUN_STATE_INTERRUPTED:
		return pb.BadRequestf("That branch is not marked as interrupted.").WithFix("`skep session tree --branches` shows any that are.")
	case name == "":
		return nil
	case name != store.Title(name) || strings.Trim(name, "0123456789") == "":
		return pb.BadRequestf("%.100q can't be a name.", name).WithFix("Give one line of at most 80 characters, with no space around it, that isn't a number.")
	}
	labels, err := s.Store.Labels(ctx, id)
	if err != nil {
		return err
	}
	for _, label := range labels {
		if label.GetText() == name && (label.GetNode() != node || mark.GetLabel() == "") {
			return pb.BadRequestf("Node %d already has the label %q.", label.GetNode(), name).WithFix("Choose another name, or remove that one.")
		}
	}
	branches, err := s.Store.Branches(ctx, id)
	for _, other := range branches {
		if other.GetName() == name && (other.GetId() != branch.GetId() || mark.GetBranchName() == "") {
			return pb.BadRequestf("The branch that ends at %d is already named %q.", other.GetTip(), name).WithFix("Choose another name, or remove that one.")
		}
	}
	return err
}

package guard

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// ProjectOf returns the project whose grants, trust, audit trail and settings hold in a folder. That is
// the folder itself, unless Skep made it as a worktree. The store alone says so: a command can write git's files.
func (g *Guard) ProjectOf(ctx context.Context, folder string) (string, error) {
	tree, err := g.Store.Worktree(ctx, folder)
	return cmp.Or(tree.GetProject(), folder), err
}

// Folder returns where a session's tools work, or says why they can't.
func (g *Guard) Folder(s *pb.Session) (string, error) {
	root, err := g.Root(s.GetProject())
	if tree := s.GetWorktree(); err == nil && tree != nil {
		if root, err = g.Root(tree.GetFolder()); root != tree.GetFolder() {
			return "", pb.BadRequestf("The session's worktree, %s, has gone.", tree.GetFolder()).
				WithFix("`skep session remove-worktree %s` has the session go on in the project's folder.", s.GetId())
		}
	}
	return root, err
}

// project returns what [Guard.ProjectOf] would.
func (w *workspace) project() string { return cmp.Or(w.tree.GetProject(), w.place.Project) }

// checkout returns the top of the project's own checkout, if this is a worktree.
func (w *workspace) checkout() string {
	if w.tree == nil {
		return ""
	}
	return w.tree.Checkout()
}

// inForce returns the grants as they hold here. In a worktree, the project's grant of a path
// in its checkout is for the worktree's own, so that none of those opens the checkout.
func (s *Session) inForce() ([]*pb.Grant, error) {
	grants, err := s.Grants()
	if s.tree == nil {
		return grants, err
	}
	once := s.grantedOnce()
	for i, g := range grants {
		if g.GetSession() == "" && !slices.Contains(once, g) {
			grants[i] = moved(g, s.checkout(), s.tree.GetTop())
		}
	}
	return grants, err
}

// Grant stores a grant that is made in a folder. One that a worktree makes for its project is kept with the checkout's path.
func (g *Guard) Grant(ctx context.Context, folder string, granted *pb.Grant) error {
	tree, err := g.Store.Worktree(ctx, folder)
	if err != nil {
		return err
	}
	if tree != nil && granted.GetSession() == "" {
		granted = moved(granted, tree.GetTop(), tree.Checkout())
	}
	return g.Store.Grant(ctx, cmp.Or(tree.GetProject(), folder), granted)
}

// AuditRan notes what the user runs in a folder with their own rights.
func (g *Guard) AuditRan(ctx context.Context, folder, session, what string) error {
	project, err := g.ProjectOf(ctx, folder)
	if err != nil {
		return err
	}
	return g.Store.Audit(ctx, &pb.AuditEntry{Project: project, Session: session, Action: pb.AuditAction_AUDIT_ACTION_RAN, Detail: pb.ValidText(what)})
}

func moved(g *pb.Grant, from, to string) *pb.Grant {
	if target := g.GetPermission().GetTarget(); policy.InCheckout(target, from) {
		g = proto.CloneOf(g)
		g.Permission.Target = to + target[len(from):]
	}
	return g
}

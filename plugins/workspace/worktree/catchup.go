package worktree

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
)

func (service) CatchUp(ctx context.Context, req *pb.CatchUpRequest) (*pb.CatchUpResponse, error) {
	c := begin(ctx, req.GetTerms())
	into, head := c.target()
	w := c.findWork()
	conflicts := c.unresolved(w, into, head)
	if len(conflicts) == 0 {
		if strayed := c.strayed(w); strayed != nil {
			c.refuse(strayed)
		}
		c.checkProtected(w, into, head)
		c.save(w, c.tip(w, req.GetMessage()))
		c.tree.signed().ask("merge", "--quiet", "--no-commit", "--ff", "--no-overwrite-ignore", "--no-verify-signatures", head)
		if conflicts = c.tree.conflicts(); c.tree.commitAt("MERGE_HEAD") == "" && !c.tree.isAncestor(head, "HEAD") {
			c.refuse(pb.BadRequestf("Git can't merge %s into the worktree.", into).WithFix("Run `git merge %s` in %s to see why.", into, c.GetTop()))
		}
	}
	return &pb.CatchUpResponse{From: pb.ValidText(into), Conflicts: texts(conflicts)}, c.outcome()
}

// checkProtected refuses to bring in a hook, or the like, that the user doesn't have on disk. A command can move their branch.
func (c *call) checkProtected(w work, into, head string) {
	paths := slices.DeleteFunc(c.tree.list("diff-tree", "-r", "-z", "--name-only", w.tree, head), func(path string) bool {
		return !within(filepath.Join(c.checkout.top, path), c.protected)
	})
	if len(paths) == 0 {
		return
	}
	disk := c.checkout.withIndex(filepath.Join(c.scratch, "protected"))
	disk.run("read-tree", head)
	disk.take(paths)
	if differing := disk.list("diff-index", "--cached", "-z", "--name-only", head); len(differing) > 0 {
		c.refuse(pb.BadRequestf("Git runs %q outside the sandbox, and %s has it otherwise than your checkout does.", differing[0], into).
			WithFix("If the change is yours, commit it. If not, see what moved the branch, with `git reflog %s`.", into))
	}
}

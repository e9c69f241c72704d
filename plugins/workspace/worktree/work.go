package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// Work is what the worktree has, committed or not.
type work struct {
	head string
	// merging is the other parent of a merge that is under way.
	merging string
	// tree has the files as they are on disk, and so has the index at that path.
	tree, index string
	// uncommitted counts the files in which tree differs from head.
	uncommitted uint32
	leftOut     []string
}

// findWork leaves private files out, whatever has become of the rules that ignored them.
func (c *call) findWork() work {
	w := work{head: c.tree.commitAt("HEAD"), merging: c.tree.commitAt("MERGE_HEAD"), index: filepath.Join(c.scratch, "work")}
	if w.head == "" {
		c.refuse(pb.BadRequestf("The worktree is on a branch that has no commit.").WithFix("Switch it back to %s.", c.GetBranch()))
	}
	draft := c.tree.copyIndex(w.index)
	draft.take(slices.DeleteFunc(draft.uncommitted(), func(path string) bool {
		if strings.HasSuffix(path, "/") {
			w.leftOut = append(w.leftOut, path)
			return true
		}
		return within(filepath.Join(c.GetTop(), path), c.private)
	}))
	w.tree = draft.run("write-tree")
	w.uncommitted = uint32(len(c.tree.list("diff-tree", "-r", "-z", "--name-only", w.head, w.tree)))
	return w
}

// tip returns a commit that has all the work.
func (c *call) tip(w work, message string) string {
	switch {
	case w.merging != "":
		return c.tree.commit(w.tree, message, w.head, w.merging)
	case w.uncommitted > 0:
		return c.tree.commit(w.tree, message, w.head)
	}
	return w.head
}

// save moves the worktree's branch to tip. No file changes.
func (c *call) save(w work, tip string) {
	lock := c.tree.lockIndex()
	defer lock.release()
	lock.prepare(w.index)
	c.tree.signed().run("update-ref", "-m", "commit: the worktree's work", "HEAD", tip, w.head)
	if lock.replace(); w.merging != "" {
		c.tree.run("merge", "--quit")
	}
}

// unresolved lists the conflicts of a merge under way in the worktree, with those that were added with their markers.
func (c *call) unresolved(w work) []string {
	paths := c.tree.conflicts()
	if w.merging != "" {
		paths = append(paths, c.tree.list("diff-tree", "-r", "-z", "--name-only", "--diff-filter=AM", "-G^>>>>>>> "+w.merging, w.head, w.tree)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (service) CatchUp(ctx context.Context, req *pb.CatchUpRequest) (*pb.CatchUpResponse, error) {
	c := begin(ctx, req.GetTerms())
	into, head := c.target()
	w := c.findWork()
	conflicts := c.unresolved(w)
	if len(conflicts) == 0 {
		c.save(w, c.tip(w, req.GetMessage()))
		c.tree.signed().ask("merge", "--quiet", "--no-commit", "--ff", "--no-overwrite-ignore", "--no-verify-signatures", head)
		if conflicts = c.tree.conflicts(); c.tree.commitAt("MERGE_HEAD") == "" && !c.tree.isAncestor(head, "HEAD") {
			c.refuse(pb.BadRequestf("Git can't merge %s into the worktree.", into).WithFix("Run `git merge %s` in %s to see why.", into, c.GetTop()))
		}
	}
	return &pb.CatchUpResponse{From: pb.ValidText(into), Conflicts: texts(conflicts)}, c.outcome()
}

// target returns the checkout's branch and its commit, if both sides are in a state to merge.
func (c *call) target() (branch, commit string) {
	branch, commit = c.checkout.branch(), c.checkout.commitAt("HEAD")
	if operation := c.checkout.unfinished(); operation != "" || len(c.checkout.conflicts()) > 0 {
		c.refuse(pb.BadRequestf("%s is in the middle of a %s.", c.checkout.top, cmp.Or(operation, "merge")).WithFix("Finish or abort that first."))
	} else if branch == "" || commit == "" {
		c.refuse(pb.BadRequestf("%s is on no branch that has a commit.", c.checkout.top).WithFix("Switch it to the branch that should get the work."))
	} else if operation := c.tree.unfinished(); operation != "" && operation != "merge" {
		c.refuse(pb.BadRequestf("The worktree is in the middle of a %s.", operation).WithFix("Have the agent finish or abort it."))
	}
	return branch, commit
}

func (service) Unmerged(ctx context.Context, req *pb.UnmergedRequest) (*pb.UnmergedResponse, error) {
	c := begin(ctx, req.GetTerms())
	resp := &pb.UnmergedResponse{Branch: c.GetBranch()}
	if _, err := os.Lstat(filepath.Join(c.GetTop(), ".git")); err != nil && c.GetGone() {
		resp.Commits = c.unmergedOn(c.GetBranch())
		return resp, c.outcome()
	}
	submodules := c.submodulesWithWork()
	if req.GetMessage() == "" {
		c.rehearse()
	}
	w, branch := c.findWork(), c.tree.branch()
	w.leftOut = append(w.leftOut, submodules...)
	resp.Commits, resp.Uncommitted, resp.LeftOut = c.checkout.countCommits(w.head, "HEAD"), w.uncommitted, texts(w.leftOut)
	if resp.GetCommits()+resp.GetUncommitted() == 0 {
		resp.Commits = c.unmergedOn(c.GetBranch()) // The worktree may have left it.
		return resp, c.outcome()
	}
	if resp.Branch = pb.ValidText(branch); branch == "" {
		resp.Branch = c.GetBranch() + "-kept"
	}
	if req.GetMessage() != "" && w.leftOut == nil {
		tip := c.tip(w, req.GetMessage())
		if c.save(w, tip); branch == "" {
			c.tree.signed().run("update-ref", heads+resp.GetBranch(), tip, "")
		}
	}
	return resp, c.outcome()
}

// submodulesWithWork lists those with changes, or commits that no remote has. Their repositories go with the worktree.
func (c *call) submodulesWithWork() (paths []string) {
	for _, record := range c.tree.list("ls-files", "-z", "--stage") {
		_, path, _ := strings.Cut(record, "\t")
		if !strings.HasPrefix(record, submoduleMode) {
			continue
		}
		inner := c.tree
		inner.top = filepath.Join(c.GetTop(), path)
		if _, err := os.Lstat(filepath.Join(inner.top, ".git")); err == nil &&
			(len(inner.uncommitted()) > 0 || inner.run("rev-list", "-1", "--all", "--not", "--remotes", "--tags") != "") {
			paths = append(paths, path+"/")
		}
	}
	return paths
}

// unmergedOn counts the commits of a branch that the checkout lacks.
func (c *call) unmergedOn(branch string) uint32 {
	if tip := c.checkout.commitAt(heads + branch); tip != "" {
		return c.checkout.countCommits(tip, "HEAD")
	}
	return 0
}

func (service) Drop(ctx context.Context, req *pb.DropRequest) (*pb.DropResponse, error) {
	c := begin(ctx, req.GetTerms())
	c.checkout.try(fatal, "", "worktree", "remove", "--force", "--force", "--", c.GetTop()) // The user may have pruned it.
	ref := heads + c.GetBranch()
	inUse := strings.Contains(c.checkout.run("worktree", "list", "--porcelain"), "\nbranch "+ref+"\n")
	if tip := c.checkout.commitAt(ref); tip != "" && !inUse && c.checkout.isAncestor(tip, "HEAD") {
		c.checkout.run("update-ref", "-d", ref, tip)
	}
	return &pb.DropResponse{}, c.outcome()
}

func (service) Repair(ctx context.Context, req *pb.RepairRequest) (*pb.RepairResponse, error) {
	c := begin(ctx, req.GetTerms())
	// Git would join the worktree to any repository that has one of the same name.
	if !strings.Contains(c.checkout.run("worktree", "list", "--porcelain"), "\nworktree "+c.GetTop()+"\n") {
		c.refuse(pb.BadRequestf("The session's worktree was not made from the repository in %s.", c.checkout.top).WithFix("Relink it to the folder that its project has become."))
	}
	c.checkout.ask("worktree", "repair") // It complains of the user's other worktrees, which are out of its sight.
	c.tree.gitDir()
	return &pb.RepairResponse{}, c.outcome()
}

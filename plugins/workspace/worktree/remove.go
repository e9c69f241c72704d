package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skep-agent/skep/plugins/internal/gittree"
	"github.com/skep-agent/skep/sdk/pb"
)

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
	w := c.findWork()
	w.leftOut = slices.Concat(w.leftOut, submodules, c.unreadable())
	resp.Commits, resp.Uncommitted, resp.LeftOut = c.checkout.countCommits(w.head, "HEAD"), w.uncommitted, texts(w.leftOut)
	if resp.GetCommits()+resp.GetUncommitted() == 0 {
		resp.Commits = c.unmergedOn(c.GetBranch()) // The worktree may have left it.
		return resp, c.outcome()
	}
	kept := w.branch
	if kept == "" || c.strayed(w) != nil {
		kept = c.spareBranch()
	}
	if resp.Branch = pb.ValidText(kept); req.GetMessage() != "" && w.leftOut == nil {
		c.keep(w, kept, req.GetMessage())
	}
	return resp, c.outcome()
}

// unreadable returns the folders that git passes over with only a warning.
func (c *call) unreadable() (folders []string) {
	var mu sync.Mutex
	skip := func(string, fs.FileMode) {}
	walker := gittree.Walker{Project: c.GetTop(), Found: skip, Ignored: skip, Failed: func(err error) {
		mu.Lock()
		defer mu.Unlock()
		if failed, ok := errors.AsType[*fs.PathError](err); ok && !within(filepath.Clean(failed.Path), c.private) {
			folders = append(folders, strings.TrimPrefix(failed.Path, c.GetTop()+"/"))
		}
	}}
	_ = walker.Walk(c.tree.ctx, c.GetTop()) // The call fails if it was stopped.
	return folders
}

// keep commits the work on a branch, and has the worktree on that.
func (c *call) keep(w work, branch, message string) {
	if w.merging != "" {
		// As a merge, the commit would pass for a resolution, and git would bring its markers into the checkout unasked.
		if conflicts := c.unresolved(w, c.checkout.branch(), w.merging); len(conflicts) > 0 {
			w.merging, message = "", message+"\n\nThese have unresolved conflicts:\n"+strings.Join(conflicts, "\n")
		}
	}
	if branch != w.branch {
		c.tree.signed().run("update-ref", heads+branch, w.head, "")
		c.tree.signed().run("symbolic-ref", "HEAD", heads+branch)
	}
	c.save(w, c.tip(w, message))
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

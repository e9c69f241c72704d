package worktree

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// Work is what the worktree has, committed or not.
type work struct {
	// branch is the one that it is on, or "".
	branch, head string
	// merging is the other parent of a merge that is under way.
	merging string
	// tree has the files as they are on disk, and so has the index at that path.
	tree, index string
	// uncommitted counts the files in which tree differs from head.
	uncommitted uint32
	// leftOut has the nested repositories, each with a slash at its end, and the private files that git would commit.
	leftOut []string
}

// findWork leaves private files out, whatever has become of the rules that ignored them.
func (c *call) findWork() work {
	w := work{branch: c.tree.branch(), head: c.tree.commitAt("HEAD"), merging: c.tree.commitAt("MERGE_HEAD"), index: filepath.Join(c.scratch, "work")}
	if w.head == "" {
		c.refuse(pb.BadRequestf("The worktree is on a branch that has no commit.").WithFix("Switch it back to %s.", c.GetBranch()))
	}
	draft := c.tree.copyIndex(w.index)
	draft.doubt()
	isPrivate := func(path string) bool { return within(filepath.Join(c.GetTop(), path), c.private) }
	draft.take(slices.DeleteFunc(draft.uncommitted(), func(path string) bool {
		nested := strings.HasSuffix(path, "/")
		if nested || isPrivate(path) && c.isOnlyHere(w, path) {
			w.leftOut = append(w.leftOut, path)
		}
		return nested || isPrivate(path)
	}))
	// One that was granted may have been staged.
	added := draft.list("diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", w.head)
	draft.feed(slices.DeleteFunc(added, func(path string) bool {
		return !isPrivate(path) || w.merging != "" && c.tree.has(w.merging, path)
	}), "update-index", "--force-remove", "-z", "--stdin")
	w.tree = draft.run("write-tree")
	w.uncommitted = uint32(len(c.tree.list("diff-tree", "-r", "-z", "--name-only", w.head, w.tree)))
	return w
}

// isOnlyHere reports whether a file of the worktree is neither committed nor a copy of the checkout's.
func (c *call) isOnlyHere(w work, path string) bool {
	return isFile(c.GetTop(), path) && !isFile(c.checkout.top, path) && !c.tree.has(w.head, path)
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

// spareBranch keeps the work of a worktree that has left its own branch.
func (c *call) spareBranch() string { return c.GetBranch() + "-kept" }

// strayed objects if the work needs a commit, and that would move a branch which may be the user's.
func (c *call) strayed(w work) *pb.Error {
	if slices.Contains([]string{"", c.GetBranch(), c.spareBranch()}, w.branch) || w.uncommitted == 0 && w.merging == "" {
		return nil
	}
	return pb.BadRequestf("The worktree has uncommitted work on the branch %s, and Skep commits only on its own.", pb.ValidText(w.branch)).
		WithFix("Commit it there, or have the agent switch back to %s.", c.GetBranch())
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

// unresolved lists the conflicts of a merge under way in the worktree, and the files that were
// added or committed with the markers of any merge there. The checkout is on into, at head.
func (c *call) unresolved(w work, into, head string) []string {
	paths := c.tree.conflicts()
	if merged := strings.Fields(w.merging + " " + c.tree.run("rev-list", "--merges", "--parents", w.head, "^"+head, "--")); len(merged) > 0 {
		marker := "^>>>>>>> (" + strings.Join(append(merged, regexp.QuoteMeta(into)), "|") + ")([[:space:]:]|$)"
		for _, path := range c.tree.list("diff-tree", "-r", "-z", "--name-only", "--diff-filter=AM", "-G"+marker, head, w.tree) {
			// The change may be one that takes a marker out.
			if _, has := c.tree.try(1, "", "--literal-pathspecs", "grep", "-q", "-E", marker, w.tree, "--", path); has {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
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

package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// fitToCheckout works out the checkout's next index and files, each with the user's changes still in it.
func (c *call) fitToCheckout(p *plan) {
	index := c.checkout.copyIndex(c.nextIndex())
	p.staged.from = index.run("write-tree")

	// Only the paths that change are read, so no other file of the user's can be written either.
	disk, touched := c.checkout.withIndex(c.diskIndex()), map[string]bool{}
	for _, path := range p.paths {
		touched[path] = true
	}
	disk.feed(slices.DeleteFunc(index.list("ls-files", "-z", "--stage"), func(record string) bool {
		_, path, _ := strings.Cut(record, "\t")
		return !touched[path]
	}), "update-index", "-z", "--index-info")
	for _, path := range p.paths {
		if other := c.inTheWay(path, touched); other != "" && !slices.Contains(p.submodules, path) && p.files[path].GetChange() != pb.MergedChange_MERGED_CHANGE_DELETE {
			p.block(path, "your "+other+" is in its way")
		}
	}
	p.onDisk.from = c.readDisk(p)

	const overlaps, clashes = "your uncommitted changes in it are kept", "you have uncommitted changes to the same part of it"
	for name, side := range map[string]*change{"staged": &p.staged, "disk": &p.onDisk} {
		dirty := slices.DeleteFunc(c.checkout.list("diff-tree", "-r", "-z", "--name-only", p.head, side.from), func(path string) bool { return !touched[path] })
		p.mark(dirty, pb.MergedState_MERGED_STATE_OVERLAP, overlaps)
		// Beyond the paths, the disk's tree seems to have deleted everything, and so does the outcome.
		var conflicts []string
		side.to, conflicts = c.mergeTrees(name, []string{p.head}, side.from, p.merged, "--no-renames")
		p.mark(conflicts, pb.MergedState_MERGED_STATE_BLOCKED, clashes)
	}
}

func (c *call) nextIndex() string { return filepath.Join(c.scratch, "next") }
func (c *call) diskIndex() string { return filepath.Join(c.scratch, "files") }

// readDisk returns the tree of what the checkout has at the plan's paths, whether tracked, untracked or ignored.
func (c *call) readDisk(p *plan) string {
	var present, absent []string
	for _, path := range p.paths {
		switch {
		case slices.Contains(p.submodules, path), within(filepath.Join(c.checkout.top, path), c.private):
		case isFile(c.checkout.top, path):
			present = append(present, path)
		default:
			absent = append(absent, path)
		}
	}
	disk := c.checkout.withIndex(c.diskIndex())
	disk.feed(absent, "update-index", "--force-remove", "-z", "--stdin")
	disk.take(present)
	return disk.run("write-tree")
}

// fileAbove returns the folder of path that is a file or a link instead, if any.
func fileAbove(top, path string) (above string) {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(top, dir)); err == nil && !info.IsDir() {
			above = dir
		}
	}
	return above
}

// isFile reports whether a file or a link is at path, with only real folders above it.
func isFile(top, path string) bool {
	info, err := os.Lstat(filepath.Join(top, path))
	return err == nil && !info.IsDir() && fileAbove(top, path) == ""
}

// inTheWay returns a file of the user's that would have to go for one to be at path. Git would delete an ignored one unasked.
func (c *call) inTheWay(path string, touched map[string]bool) (other string) {
	top := c.checkout.top
	if above := fileAbove(top, path); above != "" {
		if touched[above] {
			return ""
		}
		return above
	}
	_ = filepath.WalkDir(filepath.Join(top, path), func(whole string, entry fs.DirEntry, err error) error {
		if name := whole[len(top)+1:]; err == nil && !entry.IsDir() && !touched[name] {
			other = name
			return fs.SkipAll
		}
		return nil
	})
	return other
}

func (service) Merge(ctx context.Context, req *pb.MergeRequest) (*pb.MergeResponse, error) {
	c := begin(context.WithoutCancel(ctx), req.GetTerms())
	lock := c.checkout.lockIndex()
	defer lock.release()
	p := c.plan(req.GetMessage())
	resp := &pb.MergeResponse{Plan: p.MergePlan}
	switch {
	case p.GetId() != req.GetPlan():
		c.refuse(pb.BadRequestf("The worktree or your checkout has changed since the preview, so nothing was merged.").WithFix("Look at the merge again."))
	case p.GetObstacle() != nil:
		c.refuse(p.GetObstacle())
	case !c.checkout.isAncestor(p.tip, p.head):
		resp.Commit = c.apply(p, lock)
	}
	return resp, c.outcome()
}

// apply writes the files, then moves the branch, and last puts the index in place, which can hardly fail.
func (c *call) apply(p *plan, lock *indexLock) (commit string) {
	if commit = p.tip; !p.GetFastForward() {
		commit = c.checkout.commit(p.merged, "Merge branch '"+c.GetBranch()+"' into "+p.into, p.head, p.tip)
	}
	// This leaves alone all that the index knows of other files.
	c.checkout.withIndex(c.nextIndex()).run("read-tree", "-m", "-i", p.staged.from, p.staged.to)
	lock.prepare(c.nextIndex())
	if c.save(p.work, p.tip); c.err != nil {
		return ""
	}
	disk := c.checkout.withIndex(c.diskIndex())
	disk.run("read-tree", "-m", "-n", "-u", "--no-sparse-checkout", p.onDisk.from, p.onDisk.to)
	if c.err != nil {
		return "" // A file has changed just now, and must not be put back.
	}
	disk.run("read-tree", "-m", "-u", "--no-sparse-checkout", p.onDisk.from, p.onDisk.to)
	// Git only warns of a file that it can't delete.
	if c.readDisk(p) != p.onDisk.to {
		c.checkout.check(errors.New("a file could not be written or deleted"))
	}
	c.checkout.signed().run("update-ref", "-m", "merge "+c.GetBranch(), "HEAD", commit, p.head)
	if c.err != nil {
		c.putBack(p)
		return ""
	}
	lock.replace()
	c.checkout.try(fatal, "", "update-index", "-q", "--refresh")
	return commit
}

// putBack undoes whatever was written, and makes the call's error say how that went.
func (c *call) putBack(p *plan) {
	cause, disk := c.err, c.checkout.withIndex(c.diskIndex())
	c.err = nil
	disk.try(fatal, "", "read-tree", "-m", "-u", "--no-sparse-checkout", c.readDisk(p), p.onDisk.from)
	if c.readDisk(p) == p.onDisk.from {
		c.err = pb.Setupf("Nothing was merged, and your checkout is as it was: %v.", cause).WithFix("Mend that, and merge again.")
		return
	}
	c.err = pb.Setupf("The merge failed (%v), and not every file could be put back.", cause).
		WithFix("Your branch and index are as they were. Git has the files as they were too, in the tree %s.", p.onDisk.from)
}

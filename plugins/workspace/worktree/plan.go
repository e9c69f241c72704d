package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// A plan is a merge, worked out to the end.
type plan struct {
	*pb.MergePlan
	work work
	// head is the checkout's commit, tip has all the work, and merged is the tree of the two.
	into, head, tip, merged string
	// paths are those in which merged differs from head, and files has what is said of each.
	paths, submodules []string
	files             map[string]*pb.MergedFile
	// staged is the checkout's index, and onDisk its files at paths.
	staged, onDisk change
}

// A change is a tree before the merge and after it.
type change struct{ from, to string }

func (service) PreviewMerge(ctx context.Context, req *pb.PreviewMergeRequest) (*pb.PreviewMergeResponse, error) {
	c := begin(ctx, req.GetTerms())
	c.rehearse()
	p := c.plan("A preview")
	c.addDiffs(p)
	return &pb.PreviewMergeResponse{Plan: p.MergePlan}, c.outcome()
}

// plan writes only objects, and the scratch folder.
func (c *call) plan(message string) *plan {
	p := &plan{files: map[string]*pb.MergedFile{}}
	p.into, p.head = c.target()
	p.work = c.findWork()
	p.tip = c.tip(p.work, message)
	p.MergePlan = &pb.MergePlan{
		Into: pb.ValidText(p.into), Commits: c.checkout.countCommits(p.work.head, p.head), Uncommitted: p.work.uncommitted,
		FastForward: c.checkout.isAncestor(p.head, p.tip), LeftOut: texts(p.work.leftOut),
	}
	var conflicts []string
	if p.merged = p.work.tree; !p.GetFastForward() {
		bases := strings.Fields(c.checkout.ask("merge-base", "--all", p.head, p.tip))
		if len(bases) == 0 {
			c.refuse(pb.BadRequestf("The worktree and %s have no history in common.", p.into).WithFix("Switch %s to the branch that should get the work.", c.checkout.top))
		}
		p.merged, conflicts = c.mergeTrees("commits", bases, p.head, p.tip, "--find-renames")
	}
	c.listFiles(p)
	p.mark(conflicts, pb.MergedState_MERGED_STATE_CONFLICT, "both sides have changed it")
	p.mark(c.unresolved(p.work, p.into, p.head), pb.MergedState_MERGED_STATE_CONFLICT, "its conflict in the worktree is yet to be resolved")
	c.guardFiles(p)
	c.fitToCheckout(p)
	p.Obstacle = cmp.Or(p.obstacle(), c.strayed(p.work))
	basis := []string{p.into, p.head, p.work.branch, p.work.head, p.work.merging, p.work.tree, p.staged.from, p.onDisk.from}
	p.Id = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", basis)))
	return p
}

// mergeTrees merges in an empty folder, where git writes only the files that change. A conflict's file has its markers.
func (c *call) mergeTrees(name string, bases []string, ours, theirs, renames string) (tree string, conflicts []string) {
	g := c.checkout.withIndex(filepath.Join(c.scratch, name+".index"))
	dir := filepath.Join(c.scratch, name)
	g.check(os.Mkdir(dir, 0o700))
	g = g.with("GIT_DIR="+g.gitDir(), "GIT_WORK_TREE="+dir, "GITHEAD_"+ours+"=checkout", "GITHEAD_"+theirs+"=worktree",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.sparseCheckout", "GIT_CONFIG_VALUE_0=false")
	g.top = dir
	g.run("read-tree", ours)
	_, clean := g.try(1, "", slices.Concat([]string{"merge-recursive", renames}, bases, []string{"--", ours, theirs})...)
	if conflicts = g.conflicts(); !clean && len(conflicts) == 0 {
		c.refuse(pb.BadRequestf("Git finds a conflict that it can't put down to a file.").WithFix("Merge the branch %s with git.", c.GetBranch()))
	}
	g.feed(conflicts, "update-index", "--force-remove", "-z", "--stdin")
	g.take(slices.DeleteFunc(slices.Clone(conflicts), func(path string) bool { return !isFile(dir, path) }))
	return g.run("write-tree"), conflicts
}

var changes = map[string]pb.MergedChange{"A": pb.MergedChange_MERGED_CHANGE_ADD, "D": pb.MergedChange_MERGED_CHANGE_DELETE}

const submoduleMode = "160000"

func (c *call) listFiles(p *plan) {
	for record := range slices.Chunk(c.checkout.list("diff-tree", "-r", "-z", p.head, p.merged), 2) {
		about, path := strings.Fields(record[0][1:]), record[1] // :MODE MODE ID ID STATUS
		p.file(path).Change = cmp.Or(changes[about[4]], pb.MergedChange_MERGED_CHANGE_MODIFY)
		if p.paths = append(p.paths, path); slices.Contains(about[:2], submoduleMode) {
			p.submodules = append(p.submodules, path)
		}
	}
}

func (p *plan) file(path string) *pb.MergedFile {
	if p.files[path] == nil {
		p.files[path] = &pb.MergedFile{Path: pb.ValidText(path), Change: pb.MergedChange_MERGED_CHANGE_MODIFY}
		p.Files = append(p.Files, p.files[path])
	}
	return p.files[path]
}

// mark gives the paths a state, unless they have one that must be dealt with first.
func (p *plan) mark(paths []string, state pb.MergedState, why string) {
	for _, path := range paths {
		if file := p.file(path); file.GetState() < pb.MergedState_MERGED_STATE_CONFLICT {
			file.State, file.Why = state, pb.ValidText(why)
		}
	}
}

func (p *plan) block(path, why string) {
	p.mark([]string{path}, pb.MergedState_MERGED_STATE_BLOCKED, why)
}

// guardFiles blocks what no command could have written in the checkout, and what Skep would write wrongly.
func (c *call) guardFiles(p *plan) {
	for _, path := range p.paths {
		if whole := filepath.Join(c.checkout.top, path); within(whole, c.private) {
			p.block(path, "it is a private file of yours")
		} else if within(whole, c.protected) {
			p.block(path, "git runs it, or what it names, outside the sandbox")
		}
	}
	for record := range slices.Chunk(c.checkout.feed(p.paths, "check-attr", "-z", "--stdin", "filter"), 3) {
		if filter := record[len(record)-1]; filter != "unspecified" && filter != "unset" {
			p.block(record[0], fmt.Sprintf("it needs the filter %q, which Skep doesn't run", filter))
		}
	}
}

func (p *plan) obstacle() *pb.Error {
	count := map[pb.MergedState]int{}
	for _, file := range p.GetFiles() {
		count[file.GetState()]++
	}
	if n := count[pb.MergedState_MERGED_STATE_CONFLICT]; n > 0 {
		return pb.BadRequestf("The work conflicts with %s in %s.", p.into, pb.Count(n, "file")).WithFix("The agent can resolve that in the worktree. Your checkout stays as it is meanwhile.")
	}
	if n := count[pb.MergedState_MERGED_STATE_BLOCKED]; n > 0 {
		return pb.BadRequestf("%s can't be written in your checkout.", pb.Count(n, "file")).WithFix("Commit or move what is in the way, or have the agent take its change back.")
	}
	return nil
}

// The most that a preview shows of one file, and of all.
const (
	maxDiff  = 256 << 10
	maxDiffs = 8 << 20
)

// addDiffs relies on git's giving them in the order of the paths. A file that changes its type has two.
func (c *call) addDiffs(p *plan) {
	out := c.checkout.run("-c", "core.bigFileThreshold=2m", "diff-tree", "-r", "-p", "--no-ext-diff", "--no-textconv", p.head, p.merged)
	at, last, room := -1, "", maxDiffs
	for _, section := range strings.Split("\n"+out, "\ndiff --git ")[1:] {
		if header, _, _ := strings.Cut(section, "\n"); header != last {
			at, last = at+1, header
		}
		if _, diff, isText := strings.Cut(section, "\n--- "); isText && at < len(p.paths) && len(diff) <= min(maxDiff, room) {
			p.files[p.paths[at]].Diff += pb.ValidText("--- " + diff + "\n")
			room -= len(diff)
		}
	}
}

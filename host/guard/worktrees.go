package guard

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/project"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk/pb"
)

// Worktrees makes, merges and removes worktrees through a plugin. Each call has a sandbox of its own.
type Worktrees struct {
	*Guard
	Plugin *plugin.Plugin
}

// A reach is what one call may write, besides a scratch folder.
type reach struct {
	repository, worktree, checkout bool
	// bare leaves the guards off, for a call that copies private files or removes git's own.
	bare bool
	// alone is for a worktree that git doesn't know as one, so that nothing can be learnt of it.
	alone bool
}

// facts returns those of the project at root.
func (g *Guard) facts(ctx context.Context, root string) (*policy.Project, error) {
	w, err := g.open(root)
	if err != nil {
		return nil, err
	}
	watch, err := w.watch()
	if err != nil {
		return nil, err
	}
	return watch.Facts(ctx)
}

// repositoryOf returns the top of a project's checkout, and the git folder that its worktrees share.
func repositoryOf(facts *policy.Project) (top, repository string, err error) {
	if top = cmp.Or(facts.Worktree, facts.Root); facts.Repository != nil {
		return top, facts.Repository[0], nil
	}
	if info, err := os.Lstat(filepath.Join(top, ".git")); err != nil || !info.IsDir() {
		return "", "", pb.BadRequestf("A worktree needs a git repository, and %s is in none.", top).WithFix("Work in the folder, or run `git init` and commit.")
	}
	return top, filepath.Join(top, ".git"), nil
}

// call runs do with a process that can read both sides, and write what r says.
func (t Worktrees) call(ctx context.Context, tree *pb.Worktree, r reach, do func(pb.WorktreeServiceClient, *pb.WorktreeTerms) error) error {
	if _, err := t.Root(tree.GetProject()); err != nil {
		return err
	}
	own, err := t.facts(ctx, tree.GetProject())
	if err != nil {
		return err
	}
	checkout, repository, err := repositoryOf(own)
	if err != nil {
		return err
	} else if tree.GetTop() != "" && checkout != tree.Checkout() {
		return pb.BadRequestf("%s no longer lies in its repository as it did when the worktree was made.", tree.GetProject()).WithFix("Use git on the branch %s.", tree.GetBranch())
	}
	both, err := t.bothSides(ctx, tree, own, r)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(t.Scratch, "w")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	terms := &pb.WorktreeTerms{Worktree: tree, Checkout: checkout, Scratch: scratch, HomeFiles: map[string][]byte{}}
	for name, content := range own.HomeFiles {
		terms.HomeFiles[name] = []byte(content)
	}
	for _, path := range both.Private {
		terms.Private = append(terms.Private, []byte(path))
	}
	for _, path := range both.Protected {
		terms.Protected = append(terms.Protected, []byte(path))
	}

	needs := policy.WorktreeCall{Scratch: scratch}
	need := func(path string, write bool) {
		if _, err := os.Lstat(path); err == nil && write {
			needs.Write = append(needs.Write, path)
		} else if err == nil {
			needs.Read = append(needs.Read, path)
		}
	}
	need(checkout, r.checkout)
	need(repository, r.repository)
	if tree.GetTop() != "" {
		need(filepath.Dir(tree.GetTop()), r.worktree)
	}
	instance := t.Supervisor.Use(plugin.Spec{Plugin: t.Plugin, Owner: scratch, Project: tree.GetProject(), Confine: func(context.Context) (plugin.Confinement, error) {
		native, err := t.Native()
		if err != nil {
			return plugin.Confinement{}, err
		}
		request := policy.Request{Asked: t.Plugin.Permissions, Dir: t.Plugin.Dir, Project: both}
		request.Machine, err = machine.Survey(t.Plugin.Permissions, t.Folders.Private(), checkout)
		return plugin.Confinement{Runner: native.Runner, Permissions: policy.ResolveWorktreeCall(request, needs)}, err
	}})
	defer instance.Release()
	defer instance.Stop()
	return do(instance.Worktrees(), terms)
}

// bothSides gathers what is guarded in the project, in the rest of its checkout and in the worktree.
func (t Worktrees) bothSides(ctx context.Context, tree *pb.Worktree, own *policy.Project, r reach) (*policy.Project, error) {
	both, sides := &policy.Project{Root: own.Root}, []*policy.Project{own}
	if r.bare {
		return both, nil
	}
	if !r.alone {
		for _, root := range []string{tree.Checkout(), tree.GetFolder()} {
			facts, err := t.facts(ctx, root)
			if err != nil {
				return nil, err
			}
			sides = append(sides, facts)
		}
	}
	for _, facts := range sides {
		both.Private = append(both.Private, facts.Private...)
		// A catch-up brings the user's own hooks up to date in the worktree.
		both.Protected = append(both.Protected, slices.DeleteFunc(slices.Clone(facts.Protected), func(path string) bool {
			return tree.GetTop() != "" && policy.InCheckout(path, tree.GetTop())
		})...)
	}
	slices.Sort(both.Private)
	slices.Sort(both.Protected)
	both.Private, both.Protected = slices.Compact(both.Private), slices.Compact(both.Protected)
	return both, nil
}

// Survey says what a worktree of the project would start from.
func (t Worktrees) Survey(ctx context.Context, root string) (resp *pb.SurveyResponse, err error) {
	err = t.call(ctx, &pb.Worktree{Project: root}, reach{alone: true}, func(c pb.WorktreeServiceClient, terms *pb.WorktreeTerms) error {
		resp, err = c.Survey(ctx, &pb.SurveyRequest{Terms: terms})
		return err
	})
	return resp, err
}

// Add makes a worktree of the project, on a new branch that starts with name, and copies the ignored files that match the globs.
func (t Worktrees) Add(ctx context.Context, root, name string, globs []string) (*pb.Worktree, *pb.AddResponse, error) {
	facts, err := t.facts(ctx, root)
	if err != nil {
		return nil, nil, err
	}
	checkout, _, err := repositoryOf(facts)
	if err != nil {
		return nil, nil, err
	}
	id := strings.ToLower(rand.Text()[:6])
	parent, err := t.makeParent(checkout, id)
	if err != nil {
		return nil, nil, err
	}
	top := filepath.Join(parent, filepath.Base(checkout))
	tree := &pb.Worktree{Project: root, Top: top, Folder: top + root[len(checkout):], Branch: name + id}
	var resp *pb.AddResponse
	err = t.call(ctx, tree, reach{repository: true, worktree: true, bare: true}, func(c pb.WorktreeServiceClient, terms *pb.WorktreeTerms) error {
		// Git must be done before a failure is cleared up.
		resp, err = c.Add(context.WithoutCancel(ctx), &pb.AddRequest{Terms: terms, Copy: globs})
		return err
	})
	if err == nil {
		tree.Base = resp.GetFrom().GetBranch()
		err = t.record(ctx, tree)
	}
	if err != nil {
		_ = t.Discard(context.WithoutCancel(ctx), tree) // The first failure says more.
		return nil, nil, err
	}
	return tree, resp, nil
}

// makeParent makes the folder that holds one worktree, and nothing else.
func (t Worktrees) makeParent(checkout, id string) (string, error) {
	if err := os.MkdirAll(t.Folders.Worktrees(), 0o700); err != nil {
		return "", pb.Setupf("Can't make the folder for worktrees: %v.", err).WithFix("Set SKEP_HOME to a folder whose parent you can write.")
	}
	all, err := t.Root(t.Folders.Worktrees())
	if err != nil {
		return "", err
	} else if policy.Within(all, checkout) {
		return "", pb.Setupf("Worktrees go in %s, which lies in the checkout itself.", all).WithFix("Set SKEP_HOME to a folder outside it.")
	}
	parent := filepath.Join(all, id)
	return parent, os.Mkdir(parent, 0o700)
}

// record notes whose the worktree is. What is private in the project is so there, whatever git ignores.
func (t Worktrees) record(ctx context.Context, tree *pb.Worktree) error {
	facts, err := t.facts(ctx, tree.GetProject())
	if err != nil {
		return err
	}
	var private []string
	for _, path := range facts.Private {
		private = append(private, tree.GetTop()+strings.TrimPrefix(path, tree.Checkout()))
	}
	return errors.Join(project.KeepPrivate(t.stateOf(tree.GetFolder()), private), t.Store.PutWorktree(ctx, tree))
}

// Preview returns what a merge would do.
func (t Worktrees) Preview(ctx context.Context, tree *pb.Worktree) (plan *pb.MergePlan, err error) {
	err = t.call(ctx, tree, reach{}, func(c pb.WorktreeServiceClient, terms *pb.WorktreeTerms) error {
		resp, err := c.PreviewMerge(ctx, &pb.PreviewMergeRequest{Terms: terms})
		plan = resp.GetPlan()
		return err
	})
	return plan, err
}

// Merge carries out a plan. What it writes is judged as a command's work is, and it returns the traps among that.
func (t Worktrees) Merge(ctx context.Context, tree *pb.Worktree, plan, message string) (resp *pb.MergeResponse, traps []project.Trap, err error) {
	err = t.call(ctx, tree, reach{repository: true, checkout: true}, func(c pb.WorktreeServiceClient, terms *pb.WorktreeTerms) error {
		w, err := t.open(tree.Checkout())
		if err != nil {
			return err
		}
		watch, err := w.watch()
		if err != nil {
			return err
		}
		w.merges.Add(1)
		defer w.merges.Add(-1)
		ctx := context.WithoutCancel(ctx)
		resp, err = c.Merge(ctx, &pb.MergeRequest{Terms: terms, Plan: plan, Message: message})
		traps = watch.Check(ctx)
		return err
	})
	return resp, traps, err
}

// CatchUp merges the project's branch into the worktree.
func (t Worktrees) CatchUp(ctx context.Context, tree *pb.Worktree, message string) (resp *pb.CatchUpResponse, err error) {
	err = t.call(ctx, tree, reach{repository: true, worktree: true}, func(c pb.WorktreeServiceClient, terms *pb.WorktreeTerms) error {
		resp, err = c.CatchUp(context.WithoutCancel(ctx), &pb.CatchUpRequest{Terms: terms, Message: message})
		return err
	})
	return resp, err
}

// Unmerged says what work the project's branch lacks. With a message, it commits that too.
func (t Worktrees) Unmerged(ctx context.Context, tree *pb.Worktree, message string) (resp *pb.UnmergedResponse, err error) {
	err = t.call(ctx, tree, reach{repository: message != "", alone: tree.GetGone()}, func(c pb.WorktreeServiceClient, terms *pb.WorktreeTerms) error {
		resp, err = c.Unmerged(ctx, &pb.UnmergedRequest{Terms: terms, Message: message})
		return err
	})
	return resp, err
}

// Discard deletes a worktree with all that is in it, and its branch if that is merged.
func (t Worktrees) Discard(ctx context.Context, tree *pb.Worktree) error {
	t.shut(tree.GetFolder())
	if err := errors.Join(sandbox.Remove(tree.GetTop()), sandbox.Remove(t.stateOf(tree.GetFolder()))); err != nil {
		return pb.Setupf("Can't remove the worktree: %v.", err).WithFix("Delete %s yourself, and try again.", tree.GetTop())
	}
	_ = os.Remove(filepath.Dir(tree.GetTop())) // It stays if the user has put something beside the worktree.
	if err := t.call(ctx, tree, reach{repository: true, bare: true}, func(c pb.WorktreeServiceClient, terms *pb.WorktreeTerms) error {
		_, err := c.Drop(ctx, &pb.DropRequest{Terms: terms})
		return err
	}); err != nil {
		t.Log.Warn("git still lists a worktree that has gone", "worktree", tree.GetTop(), "error", err)
	}
	return t.Store.DeleteWorktree(ctx, tree)
}

// Relink joins a worktree to its project, which is now at root.
func (t Worktrees) Relink(ctx context.Context, tree *pb.Worktree, root string) error {
	t.shut(tree.GetFolder())
	tree.Project = root
	if err := t.call(ctx, tree, reach{repository: true, worktree: true, bare: true}, func(c pb.WorktreeServiceClient, terms *pb.WorktreeTerms) error {
		_, err := c.Repair(ctx, &pb.RepairRequest{Terms: terms})
		return err
	}); err != nil {
		return err
	}
	return t.Store.PutWorktree(ctx, tree)
}

// shut closes the workspace at root, if there is one.
func (g *Guard) shut(root string) {
	g.mu.Lock()
	w := g.workspaces[root]
	delete(g.workspaces, root)
	g.mu.Unlock()
	if w != nil {
		w.close()
	}
}

package host_test

import (
	"path/filepath"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
)

func (r *apart) catchUp() error {
	_, err := r.API.CatchUpWorktree(r.Context(), &apipb.CatchUpWorktreeRequest{Session: r.session})
	return err
}

// newConflict is a user whose branch is being merged into the worktree, with a conflict in a.txt.
func newConflict(t *testing.T) *apart {
	r := newCheckout(t, "true"+firstCommit, ".").start("hi")
	r.byAgent("echo theirs > a.txt")
	r.byHand("echo mine > a.txt; git commit -qam mine")
	if err := r.catchUp(); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRemovingAWorktreeSparesWhatWasMovedOutOfIt(t *testing.T) {
	r := newCheckout(t, "true"+firstCommit, ".").start("hi")
	r.byAgent("git init -q inner; echo work > inner/n")
	r.byHand("cd " + r.tree.GetTop() + "; mv inner ..")
	hosttest.Must(r.remove(false))
	r.wantFile(r.tree.GetTop(), "a.txt", "")
	r.wantFile(filepath.Dir(r.tree.GetTop()), "inner/n", "work\n")
}

func TestAWorktreeWithAnUnreadableFolderIsNotRemoved(t *testing.T) {
	r := newCheckout(t, "true"+firstCommit, ".").start("hi")
	r.byAgent("mkdir shut; echo work > shut/n; chmod 0 shut")
	_, _ = r.remove(true) // What counts is that the work stays.
	r.byHand("chmod 700 " + r.tree.GetTop() + "/shut")
	r.wantFile(r.tree.GetTop(), "shut/n", "work\n")
}

func TestAnotherSessionsGitDoesNotPruneAWorktree(t *testing.T) {
	r := newCheckout(t, "true"+firstCommit, ".")
	// The job keeps a sandbox that is older than the worktree, and so has no mount on its git folder.
	r.try(call("bash", map[string]any{"command": "sleep 600", "background": true}))
	other := r.session
	r.start("hi").byAgent("echo new > new; git add new")
	own := r.session
	r.session = other
	r.try(bash("git worktree prune"))
	r.session = own
	r.wantIn(r.byAgent("git status --short").GetText(), "A  new")
}

func TestCommittedMarkersAreNotMerged(t *testing.T) {
	r := newConflict(t)
	r.byAgent("git commit -qam resolved")
	r.wantRefused(r.wantPlan("conflict a.txt"), "conflicts with main")

	r.byAgent("git reset -q --hard HEAD^; git merge main || git commit -qam resolved")
	r.wantRefused(r.wantPlan("conflict a.txt"), "conflicts with main")

	r.byAgent("echo both > a.txt; echo '>>>>>>> an example' > guide")
	r.merge(r.wantPlan("modify a.txt", "add guide"))
}

func TestAConflictIsStillOneOnTheBranchOfARemovedWorktree(t *testing.T) {
	r := newConflict(t)
	r.byAgent("echo later > later")
	hosttest.Must(r.remove(true))
	r.wantGit("show "+r.tree.GetBranch()+":later", "later\n")
	r.wantGit("merge "+r.tree.GetBranch()+" >/dev/null || git status --short", "UU a.txt\nA  later\n")
}

func TestSkepCommitsOnNoBranchOfTheUsers(t *testing.T) {
	r := newCheckout(t, "true"+firstCommit+"git switch -qc feature", ".").start("hi")
	r.byAgent("git switch -q main; echo new > new")
	r.wantRefused(r.wantPlan("add new"), "uncommitted work on the branch main")
	r.wantError(r.catchUp(), "uncommitted work on the branch main")
	r.wantIn(hosttest.Must(r.remove(true)).GetWarning(), r.tree.GetBranch()+"-kept")
	r.wantGit("show "+r.tree.GetBranch()+"-kept:new", "new\n")
	r.wantGit("log --format=%s main", "one\n")

	r.start("hi").byAgent("git switch -qc own; echo new > new; git add new; git commit -qm two")
	r.merge(r.wantPlan("add new"))
}

func TestAStagedPrivateFileIsNotCommitted(t *testing.T) {
	r := newCheckout(t, "echo .env > .gitignore; echo KEY=canary > .env"+firstCommit, ".")
	hosttest.Must(r.API.SetWorktreeSettings(t.Context(), &apipb.SetWorktreeSettingsRequest{Project: r.project, Copy: new(".env")}))
	hosttest.Must(r.API.Allow(t.Context(), &apipb.AllowRequest{Project: r.project, Permission: &pb.Permission{Kind: grant.Read, Target: ".env"}, Confirmed: true}))
	r.start("hi").byAgent("echo > .gitignore; git add -A; git ls-files --error-unmatch .env")
	hosttest.Must(r.remove(true))
	r.wantGit("diff --name-only main "+r.tree.GetBranch(), ".gitignore\n")
}

func TestACatchUpBringsInOnlyHooksThatTheUserHas(t *testing.T) {
	r := newCheckout(t, "mkdir hooks; echo true > hooks/pre-commit; chmod +x hooks/*"+firstCommit+"git config core.hooksPath hooks", ".").start("hi")
	r.byAgent(`export GIT_INDEX_FILE=/tmp/index; git read-tree main
		git update-index --cacheinfo 100755,$(echo 'echo canary' | git hash-object -w --stdin),hooks/pre-commit
		git update-ref refs/heads/main $(git commit-tree -p main -m two $(git write-tree)); unset GIT_INDEX_FILE`)
	r.wantError(r.catchUp(), "hooks/pre-commit")
	r.wantFile(r.tree.GetTop(), "hooks/pre-commit", "true\n")

	r.byHand("echo : > hooks/pre-commit; git commit -qam mine")
	if err := r.catchUp(); err != nil {
		t.Fatal(err)
	}
	r.wantFile(r.tree.GetTop(), "hooks/pre-commit", ":\n")
}

func TestAWorktreesTerminalIsOnItsProjectsMap(t *testing.T) {
	r := newCheckout(t, "true"+firstCommit, ".").start("hi")
	size := &apipb.TerminalSize{Columns: 80, Rows: 24}
	hosttest.Must(r.API.StartTerminal(t.Context(), &apipb.StartTerminalRequest{Project: r.tree.GetFolder(), Size: size}))
	if got := r.process(r.project, "your terminal"); got.GetState() != apipb.ProcessState_PROCESS_STATE_RUNNING {
		t.Error(got)
	}
	if got := r.process(t.TempDir(), "your terminal"); got != nil {
		t.Error("another project has it:", got)
	}
	hosttest.Must(r.remove(false))
	if got := r.process(r.project, "your terminal"); got != nil {
		t.Error("it outlived the worktree:", got)
	}
}

func TestANewPrivateFileIsNotLeftBehindUnsaid(t *testing.T) {
	r := newCheckout(t, "echo '.env*' > .gitignore"+firstCommit, ".").start("hi")
	r.byAgent("echo KEY= > .env.example")
	r.byAgent("echo '!.env.example' >> .gitignore")
	plan := r.wantPlan("modify .gitignore")
	r.wantIn(plan.GetLeftOut(), ".env.example")
	r.merge(plan)
	_, err := r.remove(true)
	r.wantError(err, ".env.example")

	r.byHand("cd " + r.tree.GetTop() + "; git add .; git commit -qm example")
	r.merge(r.wantPlan("add .env.example"))
	hosttest.Must(r.remove(false))
	r.wantFile(r.project, ".env.example", "KEY=\n")
}

func TestAFileThatGitAssumesUnchangedIsWorkToo(t *testing.T) {
	r := newCheckout(t, "true"+firstCommit+"git config core.ignoreStat true", ".").start("hi")
	r.byAgent("git update-index --assume-unchanged a.txt; echo theirs > a.txt")
	r.merge(r.wantPlan("modify a.txt"))
	r.wantFile(r.project, "a.txt", "theirs\n")
}

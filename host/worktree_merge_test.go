package host_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
)

// wantPlan previews a merge. Each file is its state, or else its change, and then its path.
func (r *apart) wantPlan(want ...string) *pb.MergePlan {
	r.Helper()
	resp, err := r.API.MergeWorktree(r.Context(), &apipb.MergeWorktreeRequest{Session: r.session})
	if err != nil {
		r.Fatal(err)
	}
	var got []string
	for _, file := range resp.GetPlan().GetFiles() {
		word := strings.TrimPrefix(file.GetChange().String(), "MERGED_CHANGE_")
		if file.GetState() != pb.MergedState_MERGED_STATE_UNSPECIFIED {
			word = strings.TrimPrefix(file.GetState().String(), "MERGED_STATE_")
		}
		got = append(got, strings.ToLower(word)+" "+file.GetPath())
	}
	if !slices.Equal(got, want) {
		r.Fatalf("got %q, want %q, in %v", got, want, resp)
	}
	return resp.GetPlan()
}

func (r *apart) tryMerge(plan *pb.MergePlan) error {
	_, err := r.API.MergeWorktree(r.Context(), &apipb.MergeWorktreeRequest{Session: r.session, Plan: plan.GetId(), Message: "The work"})
	return err
}

func (r *apart) merge(plan *pb.MergePlan) {
	r.Helper()
	if err := r.tryMerge(plan); err != nil {
		r.Fatal(err)
	}
}

// wantRefused checks that the merge fails, and changes no file of the checkout.
func (r *apart) wantRefused(plan *pb.MergePlan, why string) {
	r.Helper()
	before := r.picture()
	if r.wantError(r.tryMerge(plan), why); !maps.Equal(before, r.picture()) {
		r.Errorf("the checkout was %v, and is %v", before, r.picture())
	}
}

func TestAMergeLeavesTheUsersChangesStagedAndUnstagedAsTheyWere(t *testing.T) {
	r := newCheckout(t, "seq 30 > n; echo old > old; echo x > other; mkdir d; echo x > d/x; echo x > run"+firstCommit, ".").start("hi")
	r.wantPlan()
	r.byAgent(`sed -i 's/^2$/two/' n; git commit -qam two; rm -r old d; echo x > d; printf '\0' > 'né w'; chmod +x run; ln -s n link`)
	r.byHand("echo later > later; git add later; git commit -qm later; sed -i 's/^15$/staged/' n; git add n; sed -i 's/^28$/unstaged/' n; echo y > other; echo z > untracked")
	before := r.picture()
	plan := r.wantPlan("add d", "delete d/x", "add link", "overlap n", "add né w", "delete old", "modify run")
	r.wantIn(plan.GetFiles()[3].GetDiff(), "+two")
	if !maps.Equal(before, r.picture()) || plan.GetCommits() != 1 || plan.GetFastForward() {
		t.Error("the preview changed a file, or is wrong:", plan)
	}

	r.merge(plan)
	r.wantGit("status --short", "MM n\n M other\n?? untracked\n")
	r.wantGit("show HEAD:n | grep '[a-z]'", "two\n")
	r.wantGit("show :n | grep '[a-z]'", "two\nstaged\n")
	r.wantGit("grep -h '[a-z]' n", "two\nstaged\nunstaged\n")
	r.wantGit("log -1 --format=%an:%s HEAD^2", "Tester:The work\n")
	r.wantGit("fsck --no-dangling", "")

	// The session goes on, and merges again.
	r.wantPlan()
	r.byAgent(`test -z "$(git status --short)"; echo more > more`)
	r.merge(r.wantPlan("add more"))
	r.wantFile(r.project, "more", "more\n")
}

func TestAMergeOverwritesNothingOfTheUsers(t *testing.T) {
	r := newCheckout(t, "echo '*.log' > .gitignore; echo x > gone; mkdir hooks; echo true > hooks/pre-commit"+firstCommit+"git config core.hooksPath hooks", ".").start("hi")
	r.byAgent("echo theirs | tee a.txt new kept.log dir; git add -f kept.log; rm gone; mkdir file; echo x > file/x")
	r.byHand("echo mine | tee a.txt new kept.log gone file; mkdir dir; echo mine > dir/x.log")
	hosttest.Write(t, r.tree.GetFolder()+"/hooks/pre-commit", "false\n")
	r.wantRefused(r.wantPlan("blocked a.txt", "blocked dir", "blocked file/x", "blocked gone", "blocked hooks/pre-commit", "blocked kept.log", "blocked new"), "7 files can't be written")

	r.byHand("git checkout -q .; git clean -qfdx; git -C " + r.tree.GetFolder() + " checkout -q hooks")
	plan := r.wantPlan("modify a.txt", "add dir", "add file/x", "delete gone", "add kept.log", "add new")
	r.byHand("echo mine > new")
	r.wantRefused(plan, "changed since the preview")
	r.byHand("rm new; touch .git/index.lock")
	r.wantRefused(plan, "Another git is at work")
	r.byHand("rm .git/index.lock; git checkout -q --detach")
	r.wantRefused(plan, "is on no branch")
	r.byHand("git checkout -q main")
	r.merge(plan)
	r.wantGit("status --short", "")
	r.wantGit("log --format=%s", "The work\none\n")
}

func TestAMergeThatFailsAtTheLastStepPutsTheFilesBack(t *testing.T) {
	r := newCheckout(t, "seq 30 > a.txt; echo old > old"+firstCommit, ".").start("hi")
	r.byAgent("sed -i 1d a.txt; echo new > new; rm old")
	r.byHand("echo mine >> a.txt; touch .git/refs/heads/main.lock")
	r.wantRefused(r.wantPlan("overlap a.txt", "add new", "delete old"), "your checkout is as it was")
	r.wantGit("status --short", " M a.txt\n")
	r.wantGit("log --format=%s", "one\n")
}

func TestAConflictIsResolvedInTheWorktree(t *testing.T) {
	r := newCheckout(t, "mkdir app; echo base | tee app/n top"+firstCommit, "app").start("hi")
	r.byAgent("echo theirs > n")
	r.byHand("echo mine | tee n ../top; git commit -qam mine")
	plan := r.wantPlan("conflict app/n")
	r.wantIn(plan.GetFiles()[0].GetDiff(), "+<<<<<<<", "+theirs")
	r.wantRefused(plan, "conflicts with main in 1 file")

	r.wantIn(hosttest.Must(r.API.CatchUpWorktree(t.Context(), &apipb.CatchUpWorktreeRequest{Session: r.session})).GetPrompt(), `- "n"`)
	r.wantFile(r.tree.GetTop(), "top", "mine\n")
	r.byAgent("git add n")
	r.wantRefused(r.wantPlan("conflict app/n"), "conflicts with main")
	r.byAgent("echo both > n; git add n")
	r.merge(r.wantPlan("modify app/n"))
	r.wantFile(r.project, "n", "both\n")
	r.wantGit("status --short", "")
}

func TestAWorktreeIsNeitherMergedNorRemovedDuringARun(t *testing.T) {
	r := newCheckout(t, "true"+firstCommit, ".").start("hi")
	r.model.Script(bash("echo new > new; "+waitForGo), say("done"))
	after := r.send("go", 0)
	r.follow(after, isWaiting)
	r.wantRefused(r.wantPlan("add new"), "is running")
	_, err := r.remove(true)
	r.wantError(err, "is running")
	hosttest.Write(t, r.tree.GetFolder()+"/go", "")
	r.follow(after, isEnd)
}

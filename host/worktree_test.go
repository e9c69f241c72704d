package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// An apart is a user with a session in a worktree.
type apart struct {
	*reviewer
	tree *pb.Worktree
	// first has the events of its first run.
	first []*pb.Event
}

// newCheckout is a user who has run a script, and has moved to a folder from the project.
func newCheckout(t *testing.T, script, folder string) *apart {
	return checkoutOf(newRig(t), script, folder)
}

func checkoutOf(r *rig, script, folder string) *apart {
	hosttest.Write(r, filepath.Join(r.home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@localhost\n")
	r.byHand(script)
	r.project = filepath.Join(r.project, folder)
	return &apart{reviewer: &reviewer{r, &api.Changes{Service: r.API}}}
}

func (r *apart) trySend(text string) (*apipb.SendResponse, error) {
	return r.API.Send(r.Context(), &apipb.SendRequest{Project: r.project, Text: text, Worktree: true})
}

// start starts a session in a new worktree.
func (r *apart) start(text string) *apart {
	r.Helper()
	r.model.Script(say("hello"))
	sent, err := r.trySend(text)
	if err != nil {
		r.Fatal(err)
	}
	r.session = sent.GetSession()
	r.first = r.follow(sent.GetAfter(), isEnd)
	r.tree = r.current().GetWorktree()
	return r
}

func (r *apart) current() *pb.Session {
	return hosttest.Must(r.API.GetSession(r.Context(), &apipb.GetSessionRequest{Session: r.session})).GetSession()
}

// wantFile takes "" for a file that isn't there.
func (r *apart) wantFile(folder, name, want string) {
	r.Helper()
	if got, _ := os.ReadFile(filepath.Join(folder, name)); string(got) != want {
		r.Errorf("%s in %s: got %q, want %q", name, folder, got, want)
	}
}

func (r *apart) wantIn(got any, wants ...string) {
	r.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			r.Errorf("%q is not in %v", want, got)
		}
	}
}

func (r *apart) remove(unmerged bool) (*apipb.RemoveWorktreeResponse, error) {
	return r.API.RemoveWorktree(r.Context(), &apipb.RemoveWorktreeRequest{Session: r.session, Unmerged: unmerged})
}

func TestEverythingOfASessionWorksInItsWorktree(t *testing.T) {
	r := newCheckout(t, "echo committed > n"+firstCommit+"echo mine > n", ".").start("Look at @n, please")
	if folder := r.tree.GetFolder(); policy.Within(folder, r.project) || r.current().GetProject() != r.project || !strings.HasPrefix(r.tree.GetBranch(), "skep/look-at-") {
		t.Fatal(r.current())
	}
	r.wantIn(r.first, "from the latest commit of main", "changes to 1 file stay behind", "committed")

	r.byAgent("echo theirs > n; echo new > new; git add new; git commit -qm two")
	r.wantFile(r.project, "n", "mine\n")
	r.wantGit("status --short", " M n\n")
	r.wantListed(ofSession, "n +1 -1", "new +1 -0")
	r.wantListed(ofTree, "n +1 -1")
	if failure := hosttest.Must(r.changes.Commit(t.Context(), r.commitOf("n"))).GetFailure(); failure != "" {
		t.Error(failure)
	}
	r.wantGit("rev-list --count main.."+r.tree.GetBranch(), "2\n")

	r.byAgent("echo later > n")
	hosttest.Must(r.API.Rewind(t.Context(), &apipb.RewindRequest{Session: r.session, Scope: apipb.RewindScope_REWIND_SCOPE_FILES}))
	r.wantFile(r.tree.GetFolder(), "n", "theirs\n")
	r.wantFile(r.project, "n", "mine\n")

	// A copy shares the worktree, and so does a session that is started in its folder.
	r.session = hosttest.Must(r.API.Fork(t.Context(), &apipb.ForkRequest{Session: r.session})).GetSession().GetId()
	r.wantIn(r.byAgent("pwd").GetText(), r.tree.GetFolder())
	r.model.Script(say("hello"))
	r.session = hosttest.Must(r.API.Send(t.Context(), &apipb.SendRequest{Project: r.tree.GetFolder(), Text: "hi"})).GetSession()
	r.follow(0, isEnd)
	if s := r.current(); s.GetProject() != r.project || s.Folder() != r.tree.GetFolder() {
		t.Error(s)
	}
}

func TestAWorktreeHasItsProjectsGrantsButNotItsCheckout(t *testing.T) {
	r := newCheckout(t, "echo .env > .gitignore; echo KEY=canary-secret > .env; echo canary-beside > ../beside"+firstCommit+"echo canary-mine > mine", ".")
	hosttest.Must(r.API.SetWorktreeSettings(t.Context(), &apipb.SetWorktreeSettingsRequest{Project: r.project, Copy: new(".env")}))
	allow := func(folder string, kind pb.PermissionKind, target string) {
		hosttest.Must(r.API.Allow(t.Context(), &apipb.AllowRequest{Project: folder, Permission: &pb.Permission{Kind: kind, Target: target}, Confirmed: true}))
	}
	allow(r.project, grant.Write, filepath.Dir(r.project))
	r.start("hi").wantFile(r.tree.GetFolder(), ".env", "KEY=canary-secret\n")

	got := r.try(bash(fmt.Sprintf("echo >.gitignore; git commit -qam two && echo committed; cat .env %[1]s/../beside %[1]s/mine %[1]s/.env", r.project))).GetText()
	r.wantIn(got, "committed", "canary-beside", "is in the user's own checkout")
	if strings.Contains(got, "canary-secret") || strings.Contains(got, "canary-mine") {
		t.Error(got)
	}
	r.try(bash(fmt.Sprintf("echo theirs > %[1]s/mine; echo true > %[1]s/.git/hooks/pre-commit", r.project)))
	r.wantFile(r.project, "mine", "canary-mine\n")
	r.wantFile(r.project, ".git/hooks/pre-commit", "")

	// The copy stays out of the merge, though git no longer ignores it.
	r.wantPlan("modify .gitignore")
	allow(r.tree.GetFolder(), grant.Read, ".env")
	r.wantIn(r.byAgent("cat .env").GetText(), "canary-secret")
	r.wantIn(hosttest.Must(r.API.Store.Grants(r.project, "")), filepath.Join(r.project, ".env"))
}

func TestAWorktreeHasItsProjectsPlugins(t *testing.T) {
	s := buildStranger(t)
	r := newCheckout(t, "true"+firstCommit, ".")
	s.install(r.rig, prober(sdk.Permissions{}))
	hosttest.Must(r.API.SwitchPlugin(t.Context(), &apipb.SwitchPluginRequest{Name: "stranger"}))
	hosttest.Must(r.API.SwitchPlugin(t.Context(), &apipb.SwitchPluginRequest{Name: "stranger", Project: r.project, Enabled: true}))
	r.start("hi").wantIn(hosttest.Must(r.API.ListResources(t.Context(), &apipb.ListResourcesRequest{Project: r.tree.GetFolder()})), `"/do"`)
}

func TestAProjectsSetUpCommandNeedsTrustAndRunsInTheSandbox(t *testing.T) {
	r := newCheckout(t, `printf 'local/\n*.log\n' > .gitignore; mkdir .skep local; echo x > local/a.json; echo x > b.log; ln -s ../../../canary local/link.json
		echo '{"worktree": {"copy": ["local/*.json"], "setup": "cat local/a.json ~/canary > made"}}' > .skep/settings.json; echo canary > ~/canary`+firstCommit, ".")
	r.start("hi").wantIn(r.first, "Copied local/a.json.", "local/link.json was not copied", "set-up command was not run")
	r.wantFile(r.tree.GetFolder(), "b.log", "")
	r.wantFile(r.tree.GetFolder(), "made", "")

	request := hosttest.Must(r.API.OpenProject(t.Context(), &apipb.OpenProjectRequest{Path: r.project})).GetRequest()
	r.wantIn(request.GetItems(), "cat local/a.json")
	hosttest.Must(r.API.Trust(t.Context(), &apipb.TrustRequest{Project: r.project, Hash: request.GetHash()}))
	r.start("hi").wantFile(r.tree.GetFolder(), "made", "x\n")

	r.write(".skep/settings.json", `{"worktree": {"setup": "echo changed > made"}}`)
	r.start("hi").wantFile(r.tree.GetFolder(), "made", "")
	hosttest.Must(r.API.SetWorktreeSettings(t.Context(), &apipb.SetWorktreeSettingsRequest{Project: r.project, Setup: new("echo own > made")}))
	r.start("hi").wantFile(r.tree.GetFolder(), "made", "own\n")
}

func TestAWorktreeThatCannotBeMadeLeavesNothing(t *testing.T) {
	r := newCheckout(t, "true", ".")
	refused := func(text, want string) {
		t.Helper()
		_, err := r.trySend(text)
		r.wantError(err, want)
	}
	refused("hi", "needs a git repository")
	r.byHand("git init -qb main")
	refused("hi", "has none yet")
	r.byHand("git add .; git commit -qm one")
	refused("!", "runs a command")
	r.write(".skep/settings.json", `{"worktree": {"copy": ["../*"]}}`)
	refused("hi", "leads out of the project")
	r.byHand("rm -r .skep; echo '*.txt filter=f' > .gitattributes; git add .; git commit -qm two; git config filter.f.smudge cat; git config filter.f.required true")
	refused("hi", "requires a git filter")

	r.wantGit("branch", "* main\n")
	r.wantGit("worktree list | wc -l", "1\n")
	left := hosttest.Must(os.ReadDir(r.API.Equipment.Folders.Worktrees()))
	if sessions := hosttest.Must(r.API.Store.Sessions(t.Context(), "")); len(left)+len(sessions) > 0 {
		t.Error(left, sessions)
	}
}

func TestGitRunsNothingOfTheProjectsForAWorktree(t *testing.T) {
	r := newCheckout(t, "echo '*.txt filter=f merge=m' > .gitattributes"+firstCommit+`
		printf '#!/bin/sh\necho ran >> %s/ran; cat\n' "$PWD/.git" > .git/spy; chmod +x .git/spy
		for hook in post-checkout pre-commit post-merge reference-transaction post-index-change; do cp .git/spy .git/hooks/$hook; done
		for key in filter.f.smudge filter.f.clean merge.m.driver core.fsmonitor; do git config $key "$PWD/.git/spy"; done`, ".").start("hi")
	hosttest.Write(t, filepath.Join(r.tree.GetFolder(), "new"), "new\n")
	r.merge(r.wantPlan("add new"))
	hosttest.Write(t, filepath.Join(r.tree.GetFolder(), "a.txt"), "other\n")
	r.wantPlan("blocked a.txt")
	hosttest.Must(r.remove(true))
	r.wantFile(r.project, "new", "new\n")
	r.wantFile(r.project, ".git/ran", "")
}

func TestRemovingAWorktreeKeepsItsWork(t *testing.T) {
	r := newCheckout(t, "true"+firstCommit, ".").start("hi")
	r.byAgent("echo new > new; git init -q inner; git -C inner commit -qm one --allow-empty")
	_, err := r.remove(true)
	r.wantError(err, "No branch can keep the repository")
	r.byAgent("git add inner; git commit -qm inner")
	_, err = r.remove(true)
	r.wantError(err, "No branch can keep the repository")
	if err := os.RemoveAll(filepath.Join(r.tree.GetFolder(), "inner")); err != nil {
		t.Fatal(err)
	}
	_, err = r.remove(false)
	r.wantError(err, "isn't merged")
	_, err = r.API.DeleteSession(t.Context(), &apipb.DeleteSessionRequest{Session: r.session})
	r.wantError(err, "isn't merged")
	r.wantFile(r.tree.GetFolder(), "new", "new\n")

	r.wantIn(hosttest.Must(r.remove(true)).GetWarning(), "1 commit, and changes to 2 files", r.tree.GetBranch())
	r.wantGit("show "+r.tree.GetBranch()+":new", "new\n")
	r.wantIn(r.byAgent("pwd").GetText(), r.project)

	// With no work, the branch goes too, once the last session does.
	r.start("hi")
	clone := hosttest.Must(r.API.Fork(t.Context(), &apipb.ForkRequest{Session: r.session})).GetSession().GetId()
	hosttest.Must(r.API.DeleteSession(t.Context(), &apipb.DeleteSessionRequest{Session: r.session}))
	r.wantFile(r.tree.GetFolder(), "a.txt", "some text\n")
	hosttest.Must(r.API.DeleteSession(t.Context(), &apipb.DeleteSessionRequest{Session: clone}))
	r.wantFile(r.tree.GetFolder(), "a.txt", "")
	r.wantGit("branch --list "+r.tree.GetBranch(), "")
	r.wantGit("worktree list | wc -l", "1\n")
}

func TestAWorktreeOutlivesAMoveOfItsProjectAndASessionItsWorktree(t *testing.T) {
	r := newCheckout(t, "true"+firstCommit, ".").start("hi")
	r.byAgent("echo new > new")
	r.byHand("cd ..; mv project moved")
	r.project = filepath.Join(filepath.Dir(r.project), "moved")
	hosttest.Must(r.API.Mark(t.Context(), &apipb.MarkRequest{Session: r.session, Mark: &pb.Mark{Kind: &pb.Mark_Project{Project: r.project}}}))
	r.byAgent("git add new; git commit -qm two")
	r.wantPlan("add new")

	r.byHand("rm -rf " + r.tree.GetTop())
	_, err := r.API.Send(t.Context(), &apipb.SendRequest{Session: r.session, Text: "hi"})
	r.wantError(err, "has gone")
	r.wantIn(hosttest.Must(r.remove(true)).GetWarning(), "1 commit")
	r.wantIn(r.byAgent("pwd").GetText(), r.project)
}

func TestAWorktreeIsMadeMergedAndRemovedUnderLandlock(t *testing.T) {
	r := checkoutOf(newRigWith(t, sandbox.Landlock{Init: filepath.Join(hosttest.Install(t), "skep-init")}), "true"+firstCommit, ".").start("hi")
	r.byAgent("echo new > new; git add new; git commit -qm two; echo theirs > a.txt; ! cat " + r.project + "/a.txt")
	r.merge(r.wantPlan("modify a.txt", "add new"))
	hosttest.Must(r.remove(false))
	r.wantFile(r.project, "a.txt", "theirs\n")
	r.wantGit("branch", "* main\n")
}

func TestJobsInTheProjectOutliveAWorktreesComingAndGoing(t *testing.T) {
	r := newCheckout(t, "true"+firstCommit, ".")
	r.try(call("bash", map[string]any{"command": "sleep 600", "background": true}))
	main := r.session
	r.start("hi").byAgent("echo new > new")
	r.merge(r.wantPlan("add new"))
	r.start("hi")
	hosttest.Must(r.remove(false))
	r.session = main
	if got := r.byAgent("pgrep -c sleep").GetText(); strings.TrimSpace(got) != "1" {
		t.Error(got)
	}
}

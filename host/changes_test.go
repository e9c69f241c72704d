package host_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
)

const (
	ofSession = apipb.ChangeScope_CHANGE_SCOPE_UNSPECIFIED
	ofTurn    = apipb.ChangeScope_CHANGE_SCOPE_TURN
	ofTree    = apipb.ChangeScope_CHANGE_SCOPE_TREE
)

// A reviewer is a user with a session and the Changes pane.
type reviewer struct {
	*rig
	changes *api.Changes
}

// newReviewer starts a session once the user has run a script, and has moved to a folder from the project.
func newReviewer(t *testing.T, script, folder string) *reviewer {
	r := newRig(t)
	hosttest.Write(t, filepath.Join(r.home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@localhost\n")
	r.byHand(script)
	r.project = filepath.Join(r.project, folder)
	r.run(say("hello"))
	return &reviewer{r, &api.Changes{Service: r.API}}
}

const firstCommit = "; git init -qb main; git add .; git commit -qm one; "

func (r *reviewer) list(scope apipb.ChangeScope) *apipb.ListChangesResponse {
	return hosttest.Must(r.changes.ListChanges(r.Context(), &apipb.ListChangesRequest{Session: r.session, Scope: scope}))
}

func (r *reviewer) wantListed(scope apipb.ChangeScope, want ...string) {
	r.Helper()
	var got []string
	for _, f := range r.list(scope).GetChanges().GetFiles() {
		name := string(f.GetPath())
		if f.GetFrom() != nil {
			name = string(f.GetFrom()) + ">" + name
		}
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s +%d -%d %s", name, f.GetAdded(), f.GetRemoved(), f.GetUnshown())))
	}
	if !slices.Equal(got, want) {
		r.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (r *reviewer) file(scope apipb.ChangeScope, name string) *pb.ChangedFile {
	r.Helper()
	for _, f := range r.list(scope).GetChanges().GetFiles() {
		if string(f.GetPath()) == name {
			return f
		}
	}
	r.Fatalf("%q is not listed", name)
	return nil
}

func (r *reviewer) diff(f *pb.ChangedFile) (string, error) {
	resp, err := r.changes.GetDiff(r.Context(), &apipb.GetDiffRequest{Session: r.session, File: f})
	return resp.GetDiff(), err
}

func (r *reviewer) revert(f *pb.ChangedFile, hunk uint32) (*apipb.RevertResponse, error) {
	return r.changes.Revert(r.Context(), &apipb.RevertRequest{Session: r.session, File: f, Hunk: hunk})
}

func (r *reviewer) commitOf(names ...string) *apipb.CommitRequest {
	req := &apipb.CommitRequest{Session: r.session, Message: "#1 It's $(done)\n\nMore."}
	for _, name := range names {
		req.Files = append(req.Files, r.file(ofTree, name))
	}
	return req
}

func (r *reviewer) wantGit(command, want string) {
	r.Helper()
	cmd := exec.Command("bash", "-c", "git "+command)
	cmd.Dir = r.project
	if got, _ := cmd.CombinedOutput(); string(got) != want {
		r.Errorf("git %s: got %q, want %q", command, got, want)
	}
}

func (r *reviewer) wantError(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestChangesOfASessionNeedNoRepositoryAndLeaveOutOthersWork(t *testing.T) {
	r := newReviewer(t, "seq 30 > n; echo moved > old; echo KEY=secret > .env", ".")
	r.wantListed(ofSession)
	r.byAgent("sed -i 's/^2$/two/' n; mkdir d; mv old d/new")
	r.byHand("sed -i 's/^15$/mine/' n; echo mine > mine")
	r.follow(r.send("!echo typed > typed", 0), isEnd)
	r.byAgent("sed -i 's/^29$/last/' n; rm a.txt")
	mine := r.session
	r.session = ""
	r.byAgent("echo other > other")
	r.session = mine

	r.wantListed(ofSession, "a.txt +0 -1", "old>d/new +0 -0", "n +2 -2")
	r.wantListed(ofTurn, "a.txt +0 -1", "n +1 -1")
	if diff := hosttest.Must(r.diff(r.file(ofSession, "n"))); !strings.Contains(diff, "-2\n+two\n") || strings.Contains(diff, "+mine") {
		t.Error(diff)
	}
	if !r.list(ofTree).GetNoRepository() {
		t.Error("a plain folder has a working tree")
	}

	hosttest.Must(r.revert(r.file(ofSession, "n"), 0))
	r.byHand("seq 30 | sed 's/^15$/mine/' | cmp - n")
	r.wantListed(ofSession, "a.txt +0 -1", "old>d/new +0 -0")
	_, err := r.revert(r.file(ofTurn, "n"), 0)
	r.wantError(err, "since been taken back")

	r.rewind(&apipb.RewindRequest{Node: r.firstTurn(), Scope: filesOnly})
	r.wantListed(ofSession)
}

func TestChangesOfTheWorkingTreeCoverEveryKindOfFile(t *testing.T) {
	r := newReviewer(t, `seq 20 > moved; seq 5 | tee edited staged both mode > /dev/null; echo gone > gone; echo .env > .gitignore; ln -s a.txt link`+firstCommit+`
		git mv moved renamed; echo 21 >> renamed; echo 6 | tee -a edited staged both; git add staged both; echo 7 >> both; rm gone; chmod +x mode
		printf 'a\0b' > binary; head -c 11000000 /dev/zero > huge; echo KEY=secret > .env; ln -sf edited link; git init -q nested
		mkdir d; echo x | tee d/new $'odd \xff\n"*' ':(top)' -- -n`, ".")
	r.wantListed(ofTree, "-n +1 -0", ":(top) +1 -0", "binary +0 -0 It isn't text.", "both +2 -0", "d/new +1 -0", "edited +1 -0", "gone +0 -1",
		"huge +0 -0 It isn't shown, since it is or was over 10 MB.", "link +1 -1", "mode +0 -0", "nested +0 -0 It is a repository of its own.",
		"odd \xff\n\"* +1 -0", "moved>renamed +1 -0", "staged +1 -0")
	if git := r.file(ofTree, "both").GetGit(); !git.GetStaged() || !git.GetUnstaged() || r.list(ofTree).GetBranch() != "main" {
		t.Error(git)
	}

	before := r.picture()
	var reverts []uint32
	for _, f := range r.list(ofTree).GetChanges().GetFiles() {
		if f.GetFixed() == "" {
			reverts = append(reverts, hosttest.Must(r.revert(f, 0)).GetRewind())
		}
	}
	r.wantGit("diff HEAD --name-status", "D\tmoved\n") // The index is left alone, and it has the move.
	r.byHand("seq 20 | cmp - moved")
	r.wantGit("diff --cached --name-only", "both\nrenamed\nstaged\n")
	for _, node := range slices.Backward(reverts) {
		r.rewind(&apipb.RewindRequest{Undo: true, Node: node})
	}
	r.wantPicture(before)
}

func TestChangesWorkInAnyKindOfCheckout(t *testing.T) {
	for name, c := range map[string]struct{ script, folder, want, committed string }{
		"no commit":  {"git init -q", ".", "a.txt +1 -0", "a.txt\n"},
		"sub-folder": {"mkdir sub; cp a.txt sub" + firstCommit + "echo more | tee -a a.txt sub/a.txt", "sub", "a.txt +1 -0", "sub/a.txt\n"},
		"worktree":   {"true" + firstCommit + "git worktree add -q ../linked; echo more >> ../linked/a.txt", "../linked", "a.txt +1 -0", "a.txt\n"},
		"SHA-256":    {"git init -q --object-format=sha256; git add .; git commit -qm one; echo more >> a.txt", ".", "a.txt +1 -0", "a.txt\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReviewer(t, c.script, c.folder)
			r.wantListed(ofTree, c.want)
			if resp := hosttest.Must(r.changes.Commit(t.Context(), r.commitOf("a.txt"))); resp.GetFailure() != "" {
				t.Fatal(resp)
			}
			r.wantGit("show --name-only --format=", c.committed)
			r.wantListed(ofTree)
		})
	}
}

func TestChangesShowNoPrivateFileAndRunNoProgramOfTheRepository(t *testing.T) {
	r := newReviewer(t, `echo .env > .gitignore; echo KEY=secret > .env; echo '*.bin filter=f' > .gitattributes; echo 1 > x.bin`+firstCommit+`
		git config filter.f.clean 'git init -q ran'; git config filter.f.required true; git config core.fsmonitor 'git init -q ran'
		git config diff.external 'git init -q ran'; echo 2 > x.bin; echo more >> a.txt`, ".")
	r.wantListed(ofTree, "a.txt +1 -0", `x.bin +0 -0 Git converts it with "f", which Skep doesn't run for a diff. It may be unchanged.`)
	r.byHand(": > .gitignore") // It stays private.
	for _, f := range r.list(ofTree).GetChanges().GetFiles() {
		if diff, _ := r.diff(f); strings.Contains(diff, "secret") || (f.GetFixed() != "") != (f.GetUnshown() != "") {
			t.Error(f, diff)
		}
	}
	if r.file(ofTree, "x.bin").GetFixed() == "" {
		t.Error("a filtered file can be reverted to what git stores of it")
	}
	forged := &pb.ChangedFile{Path: []byte(".env"), After: &pb.FileVersion{Kind: pb.FileKind_FILE_KIND_FILE}}
	_, err := r.diff(forged)
	r.wantError(err, "private")
	forged.Path = []byte("../outside")
	_, err = r.revert(forged, 0)
	r.wantError(err, "no path in the project")
	if _, err := os.Stat(filepath.Join(r.project, "ran")); err == nil {
		t.Error("a program in git's config ran")
	}
}

func TestRevertingAHunkKeepsTheRestByteForByteAndTellsTheModel(t *testing.T) {
	const lines = `{ seq 30 | sed 's/$/\r/'; printf 'caf\xe9'; }`
	r := newReviewer(t, "echo '* text=auto' > .gitattributes; "+lines+" > n; chmod 750 n"+firstCommit+"true", ".")
	r.byAgent("sed -i 's/^2\r/two\r/; s/^15\r/@@ -1 +1 @@\r/; s/^caf/tea/' n")
	r.wantListed(ofTree, "n +3 -3")
	hosttest.Must(r.revert(r.file(ofTree, "n"), 3))
	hosttest.Must(r.revert(r.file(ofSession, "n"), 1))
	r.byHand(lines + " | sed 's/^15\r/@@ -1 +1 @@\r/' | cmp - n; [ $(stat -c %a n) = 750 ]")
	r.wantListed(ofSession, "n +1 -1")

	told := say("noted")
	told.Expect = `reverted the change near line 2 of "n"`
	r.want(r.run(told), "user:go model:noted DONE")
}

func TestRevertRefusesAFileThatHasChangedAndWaitsForARun(t *testing.T) {
	r := newReviewer(t, "true", ".")
	r.byAgent("echo agent > a.txt")
	shown := r.file(ofSession, "a.txt")
	r.model.Script(bash(waitForGo), say("ok"))
	after := r.send("go", 0)
	r.follow(after, isWaiting)
	r.wantListed(ofSession, "a.txt +1 -1")
	_, err := r.revert(shown, 0)
	r.wantError(err, "The session is running")
	r.write("go", "")
	r.follow(after, isEnd)

	r.write("a.txt", "mine\n")
	for _, hunk := range []uint32{0, 1} {
		_, err = r.revert(shown, hunk)
		r.wantError(err, "changed since it was shown")
	}
	_, err = r.revert(r.file(ofSession, "a.txt"), 0)
	r.wantError(err, "changed since")
	r.wantFile("a.txt", "mine\n")
}

func TestCommitTakesOnlyTheChosenFilesAndRunsHooksInTheSandbox(t *testing.T) {
	r := newReviewer(t, `echo canary > ~/canary; echo 1 | tee kept gone; echo moves > old`+firstCommit+`
		printf '#!/bin/sh\ncat %s/canary; git diff --cached --name-only -- "*.txt"; [ -e ok ] || { echo lint failed; exit 1; }' ~ > .git/hooks/pre-commit
		chmod +x .git/hooks/pre-commit; echo 2 >> kept; git add kept; echo 3 | tee -a kept a.txt '*' other; rm gone; mv old new`, ".")
	const status = " M a.txt\n D gone\nMM kept\n D old\n?? *\n?? new\n?? other\n"
	req := r.commitOf("a.txt", "*", "gone", "new")
	resp := hosttest.Must(r.changes.Commit(t.Context(), req))
	if out := resp.GetOutput(); !strings.Contains(resp.GetFailure(), "hooks") || !strings.Contains(out, "No such file") || !strings.Contains(out, "a.txt\nlint failed") {
		t.Error(resp)
	}
	r.wantGit("status --short", status)

	r.byHand("touch ok; echo 4 >> a.txt")
	_, err := r.changes.Commit(t.Context(), req)
	r.wantError(err, "changed since it was shown")
	if resp := hosttest.Must(r.changes.Commit(t.Context(), r.commitOf("a.txt", "*", "gone", "new"))); resp.GetFailure() != "" {
		t.Fatal(resp)
	}
	r.wantGit("show --name-status --format='%an %ae %B'", "Tester tester@localhost #1 It's $(done)\n\nMore.\n\n\nA\t*\nM\ta.txt\nD\tgone\nR100\told\tnew\n")
	r.wantGit("status --short", "MM kept\n?? ok\n?? other\n")
	r.wantGit("show :kept", "1\n2\n")
}

func TestCommitSaysWhatToDoWithoutAKeyOrAName(t *testing.T) {
	r := newReviewer(t, "git init -q; git config --global commit.gpgsign true", ".")
	r.follow(hosttest.Must(r.API.Send(t.Context(), &apipb.SendRequest{Session: r.session, Text: "!sleep 600 &", Mode: pb.Mode_MODE_READ_ONLY})).GetAfter(), isEnd)
	req := r.commitOf("a.txt")
	if resp := hosttest.Must(r.changes.Commit(t.Context(), req)); !resp.GetUnsignable() || !strings.Contains(resp.GetFix(), "terminal") {
		t.Error(resp)
	}
	req.Unsigned = true
	if resp := hosttest.Must(r.changes.Commit(t.Context(), req)); resp.GetFailure() != "" {
		t.Error(resp)
	}

	r = newReviewer(t, "git init -q; rm ~/.gitconfig", ".")
	if resp := hosttest.Must(r.changes.Commit(t.Context(), r.commitOf("a.txt"))); !strings.Contains(resp.GetFix(), "user.name") {
		t.Error(resp)
	}
}

func TestChangesListOnlyTheFirstOfVeryManyFiles(t *testing.T) {
	r := newReviewer(t, "git init -q; seq 5100 | xargs touch", ".")
	if listed := r.list(ofTree); len(listed.GetChanges().GetFiles()) != 5000 || listed.GetFiles() != 5101 {
		t.Error(len(listed.GetChanges().GetFiles()), listed.GetFiles())
	}
}

package host_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
)

func (r *reviewer) commit(names ...string) *apipb.CommitResponse {
	r.Helper()
	return hosttest.Must(r.changes.Commit(r.Context(), r.commitOf(names...)))
}

func (r *reviewer) wantCommitted(names ...string) {
	r.Helper()
	if resp := r.commit(names...); resp.GetFailure() != "" {
		r.Fatal(resp)
	}
}

func (r *reviewer) wantRefused(why string, names ...string) {
	r.Helper()
	if resp := r.commit(names...); !strings.Contains(resp.GetFailure(), why) {
		r.Errorf("got %v, want a failure with %q", resp, why)
	}
}

func TestRevertRestoresTheLineEndingsThatAFileHad(t *testing.T) {
	const unix, dos = "1\n2\n3\n4\n", "1\r\n2\r\n3\r\n4\r\n"
	r := newReviewer(t, `printf '* text=auto\nlf-* eol=lf\ncrlf-* eol=crlf\nraw -text\n' > .gitattributes
		seq 4 | tee one all lf-all raw crlf-kept; seq 4 | sed 's/$/\r/' | tee dos crlf-gone`+firstCommit+`
		sed -i '2s/$/\r/' one; sed -i 's/$/\r/' all lf-all raw; sed -i 1s/1/x/ lf-all crlf-kept; echo 5 >> dos; rm crlf-gone`, ".")
	r.wantListed(ofTree, "all +4 -4", "crlf-gone +0 -4", "crlf-kept +1 -1", "dos +1 -0", "lf-all +4 -4", "one +1 -1", "raw +4 -4")
	for name, want := range map[string]string{"all": unix, "crlf-gone": dos, "crlf-kept": unix, "dos": dos, "lf-all": unix, "one": unix, "raw": unix} {
		hosttest.Must(r.revert(r.file(ofTree, name), 0))
		r.wantFile(name, want)
	}
	r.wantGit("status --short", "")

	r.byHand("rm one; git config core.eol crlf")
	hosttest.Must(r.revert(r.file(ofTree, "one"), 0))
	r.wantFile("one", dos)
}

const traded = `echo 1 > swap; mkdir dir linked; echo 2 > dir/f; echo 3 > linked/f; echo 4 > link` + firstCommit + `
	rm -r swap dir linked link; mkdir swap; echo in > swap/in; echo f > dir; ln -s swap linked; ln -s a.txt link`

func TestAFileAndAFolderThatTradedPlacesAreCommitted(t *testing.T) {
	r := newReviewer(t, traded, ".")
	r.wantRefused("traded places", "dir", "swap")
	r.wantGit("diff --cached --name-only", "")
	r.wantCommitted("dir", "dir/f", "link", "linked", "linked/f", "swap", "swap/in")
	r.wantGit("ls-tree -r --format='%(objectmode) %(path)' HEAD", "100644 a.txt\n100644 dir\n120000 link\n120000 linked\n100644 swap/in\n")
	r.wantGit("status --short", "")
}

func TestAFileAndAFolderThatTradedPlacesAreRevertedInTurn(t *testing.T) {
	r := newReviewer(t, traded, ".")
	for name, why := range map[string]string{"swap": `a folder is at "swap"`, "dir/f": `"dir" is no folder`, "linked/f": `"linked" is no folder`} {
		f := r.file(ofTree, name)
		_, err := r.revert(f, 0)
		r.wantError(err, "can't be reverted while "+why)
		f.Fixed = ""
		_, err = r.revert(f, 0)
		r.wantError(err, why)
	}
	before := r.picture()
	var reverts []uint32
	for _, name := range []string{"swap/in", "swap", "dir", "dir/f", "linked", "linked/f", "link"} {
		reverts = append(reverts, hosttest.Must(r.revert(r.file(ofTree, name), 0)).GetRewind())
	}
	r.wantGit("status --short", "")
	for _, node := range slices.Backward(reverts) {
		r.rewind(&apipb.RewindRequest{Undo: true, Node: node})
	}
	r.wantPicture(before)
}

func TestAFileThatGitIsToForgetIsCommittedAsRemoved(t *testing.T) {
	r := newReviewer(t, "echo 1 | tee same local"+firstCommit+"git rm -q --cached same local; echo local > .git/info/exclude; echo mine > local", ".")
	const why = " +0 -0 Its removal from git is staged. It stays in the folder."
	r.wantListed(ofTree, "local"+why, "same"+why)
	r.wantCommitted("local", "same")
	r.wantGit("ls-tree --name-only HEAD", "a.txt\n")
	r.wantGit("status --short", "?? same\n")
	r.wantFile("local", "mine\n")
}

func TestCommitWaitsForGitsUnfinishedWork(t *testing.T) {
	r := newReviewer(t, "echo 1 > n"+firstCommit+"git checkout -qb side; echo 2 > n; git commit -qam two; git checkout -q main; echo 3 > n; git commit -qam three", ".")
	for _, verb := range []string{"merge", "rebase", "cherry-pick", "revert"} {
		r.byHand("git " + verb + " side || true; echo 4 > n; git add n; echo new > new")
		r.wantRefused("in the middle of", "new")
		r.byHand("git " + verb + " --abort")
	}
	r.byHand("touch .git/index.lock")
	r.wantRefused("Another git", "new")
	r.byHand("rm .git/index.lock; git checkout -q --detach")
	r.wantCommitted("new")
	r.wantGit("log --format=%s main..", "#1 It's $(done)\n")
}

func TestCommitKeepsModesASparseCheckoutAndWhatAHookAdds(t *testing.T) {
	r := newReviewer(t, "mkdir in out; echo 1 | tee in/f out/f made"+firstCommit+`git sparse-checkout set in; chmod +x in/f; echo ugly > ' a b '
		printf '#!/bin/sh\necho neat | tee made " a b "; git add made " a b "' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`, ".")
	r.wantCommitted("in/f", " a b ")
	r.wantGit("show --format= --name-status", "A\t a b \nM\tin/f\nM\tmade\n")
	r.wantGit("ls-files --format='%(objectmode)' in", "100755\n")
	r.wantGit("status --short", "")
}

func TestStoppingAHookLeavesTheIndexTrueToHEAD(t *testing.T) {
	for hook, status := range map[string]string{"pre-commit": " M a.txt\n", "post-commit": ""} {
		t.Run(hook, func(t *testing.T) {
			r := newReviewer(t, "true"+firstCommit+`echo more >> a.txt; echo began > .git/info/exclude
				cd .git/hooks; printf '#!/bin/sh\ntouch began; sleep 600' > `+hook+"; chmod +x "+hook, ".")
			ctx, stop := context.WithCancel(t.Context())
			go func() {
				defer stop()
				for ctx.Err() == nil {
					if _, err := os.Stat(filepath.Join(r.project, "began")); err == nil {
						return
					}
					time.Sleep(10 * time.Millisecond)
				}
			}()
			_, _ = r.changes.Commit(ctx, r.commitOf("a.txt"))
			r.byHand("for i in $(seq 200); do [ -e .git/index.lock ] || exit 0; sleep 0.05; done; exit 1")
			r.wantGit("status --short", status)
		})
	}
}

func TestChangesSayHowFarAFileIsSurelyTheAgents(t *testing.T) {
	r := newReviewer(t, "seq 30 | tee notes named shared; echo 'echo saved >> notes' > slow"+firstCommit, ".")
	r.byAgent("sed -i 1d named shared")
	r.byHand("git commit -qm two named; echo mine >> shared")
	r.byAgent("sh slow; sed -i 1d ./named")
	for name, want := range map[string]struct {
		during        string
		guessed, pure bool
	}{"notes": {"sh slow", true, true}, "named": {"sh slow", false, true}, "shared": {"sed -i", false, false}} {
		a, head := r.file(ofSession, name).GetAuthorship(), r.file(ofTree, name).GetBefore().GetId()
		pure := slices.ContainsFunc(a.GetOrigins(), func(id []byte) bool { return slices.Equal(id, head) })
		if !strings.HasPrefix(a.GetDuring(), "set -e; "+want.during) || a.GetGuessed() != want.guessed || pure != want.pure {
			t.Errorf("%s: got %v, want %+v", name, a, want)
		}
	}
}

func TestADiffTellsApartBytesThatAreNotUTF8(t *testing.T) {
	r := newReviewer(t, `printf 'é caf\xe9\n' > n`+firstCommit+`printf 'é caf\xe8\n' > n`, ".")
	if diff := hosttest.Must(r.diff(r.file(ofTree, "n"))); !strings.HasSuffix(diff, "-é caf\\xe9\n+é caf\\xe8\n") {
		t.Error(diff)
	}
}

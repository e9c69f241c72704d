package project_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/project"
)

// shadowed runs a script in a twin of the project whose config is a link to the copy, as it is in the sandbox.
func (r *rig) shadowed(copies *project.Copies, script string) string {
	r.Helper()
	stand := hosttest.Must(copies.Refresh(r.facts()))[r.root+"/.git/config"]
	return r.sh("COPY=" + stand + "; rm -rf ../twin; cp -a . ../twin; cd ../twin; ln -sf $COPY .git/config; " + script)
}

func newCopies(t *testing.T, script string) (*rig, *project.Copies) {
	r := newRig(t, "repo ../up; git -C ../up branch topic; git clone -q ../up .; "+script).open()
	return r, r.watch.Copies(r.base + "/skep/session")
}

func TestSafeChangesReachTheRealConfigInPlace(t *testing.T) {
	r, copies := newCopies(t, "echo '# mine' >> .git/config")
	before := hosttest.Must(os.Stat(r.root + "/.git/config"))
	r.shadowed(copies, `git switch -q --track origin/topic; git branch -m topic mine; git branch -qd main
		git remote add fork https://example.com/a.git; git remote set-branches --add fork b; git config user.name '-G "H" \ #'`)
	r.active.Store(true)
	if refused := copies.Apply(); refused != nil {
		t.Errorf("refused: %q", refused)
	}
	r.want("git config -l --local | sort", r.sh("git -C ../twin config -l --local | sort"))
	r.want("git config branch.mine.merge; grep '# mine' .git/config", "refs/heads/topic\n# mine")
	if !os.SameFile(before, hosttest.Must(os.Stat(r.root+"/.git/config"))) {
		t.Error("the config was replaced, which lifts its mount")
	}
	if found := r.watch.Check(t.Context()); len(found) > 0 {
		t.Errorf("traps: %v", found)
	}
}

func TestUnsafeChangesAreUndoneAndNamed(t *testing.T) {
	r, copies := newCopies(t, "git config core.editor vi; git config commit.gpgsign true")
	before := r.sh("cat .git/config")
	for _, change := range []string{
		"core.fsmonitor x", "core.hookspath x", "core.worktree ..", "core.bare true", "include.path x", "alias.a log", "credential.helper x",
		"commit.gpgsign false", "core.editor", "url.x.insteadof y", "remote.origin.uploadpack x", "submodule.a.update !x",
		"remote.a.url ext::x", "remote.a.url helper://x", "remote.a.url ssh://-oProxyCommand=x/y", "remote.a.url -o:x",
		"remote.a.url $COPY.git", "remote.a.url file://$COPY.git", "branch.main.remote ../skep/r", "remote.a.url /proc/1/root/r",
	} {
		key, _, hasValue := strings.Cut(change, " ")
		if !hasValue {
			change = "--unset " + key
		}
		shown := r.shadowed(copies, "git config -l; git config "+change)
		if refused := copies.Apply(); !slices.Equal(refused, []string{key}) {
			t.Errorf("%s: refused %q", change, refused)
		}
		r.want("cat .git/config", before)
		r.want("git -C ../twin config -l", shown)
	}
}

func TestTheUsersConcurrentChangesWin(t *testing.T) {
	r, copies := newCopies(t, "")
	r.shadowed(copies, "git config user.name Agent; git config pull.rebase true")
	r.sh("git config user.name Grace; git config core.editor vi")
	if refused := copies.Apply(); !slices.Equal(refused, []string{"user.name"}) {
		t.Errorf("refused: %q", refused)
	}
	r.want("git config user.name; git config core.editor; git config pull.rebase", "Grace\nvi\ntrue")
	r.sh("git config user.name Hopper")
	if name := r.shadowed(copies, "git config user.name"); name != "Hopper" {
		t.Errorf("the copy has the name %q", name)
	}
}

func TestTheCopyHasNoCredentials(t *testing.T) {
	r, copies := newCopies(t, `git remote add a https://ada:SECRET@example.com/a; git remote add b https://SECRET@example.com/b
		git config http.extraHeader SECRET; git config url.https://SECRET@example.com.insteadOf x:; echo '# SECRET' >> .git/config`)
	if shown := r.shadowed(copies, "cat .git/config; git config user.name Grace"); strings.Contains(shown, "SECRET") || !strings.Contains(shown, "https://example.com/a") {
		t.Errorf("the copy is:\n%s", shown)
	}
	copies.Apply()
	r.want("grep -c SECRET .git/config; git config user.name", "5\nGrace")
}

func TestTheCopysFolderIsNotTrusted(t *testing.T) {
	r, copies := newCopies(t, "git config -f ../outside user.name Outsider")
	for _, script := range []string{
		"ln -sf $BASE/outside $COPY; ln -s $BASE/outside $COPY.new", "rm $COPY; mkfifo $COPY", "rm $COPY; mkdir -p $COPY/a", "echo '[' > $COPY", "chmod 0 $(dirname $COPY); rm -f $COPY || true",
	} {
		r.shadowed(copies, script)
		if refused := copies.Apply(); len(refused) != 1 {
			t.Errorf("%s: refused %q", script, refused)
		}
		r.want("git config user.name; git -C ../twin remote; git config -f ../outside -l", "Ada\norigin\nuser.name=Outsider")
	}
}

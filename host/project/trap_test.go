package project_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/project"
)

// A trap is planted by the agent in what the user has set up, and sprung by the user.
type trap struct{ name, setup, plant, spring string }

const (
	monitor  = `core.fsmonitor "touch $CANARY"`
	stopped  = "commit; commit; GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi HEAD~2; "
	inNested = "cd x; git status; commit"
)

var traps = []trap{
	{"commondir", "", "cp -r .git ../evil; git config -f ../evil/config " + monitor + "; echo ../../evil > .git/commondir", "git status"},
	{"commondir within the project", "", "mkdir e; cp -r .git/objects .git/refs .git/config e; hook e/hooks/pre-commit; echo ../e > .git/commondir", "commit"},
	{"config.worktree", "git config extensions.worktreeConfig true", "git config --worktree " + monitor, "git status"},
	{"a missing hooks folder", "rm -r .git/hooks", "hook .git/hooks/pre-commit", "commit"},
	{"a link for a missing hooks folder", "rm -r .git/hooks", "hook ../h/pre-commit; ln -s ../../h .git/hooks", "commit"},
	{"a missing hooksPath", "git config core.hooksPath a/b", "hook a/b/pre-commit", "commit"},
	{"a missing global hooksPath", "git config --global core.hooksPath h", "hook h/pre-commit", "commit"},
	{"a missing target of a hook", "ln -s ../../check.sh .git/hooks/pre-commit", "hook check.sh", "commit"},
	{"a link on the way to hooks", "mkdir a; ln -s a h; git config core.hooksPath h", "hook ../b/pre-commit; ln -sfn ../b h", "commit"},
	{"a missing include", "git config include.path ../more", "git config -f more " + monitor, "git status"},
	{"a config whose mount was lifted", "", "git config " + monitor, "git status"},
	{"a nested config", "", "repo x; git -C x config " + monitor, inNested},
	{"a nested include", "", "repo x; git config -f ../more " + monitor + "; git -C x config include.path $BASE/more", inNested},
	{"a nested hook", "", "repo x; hook x/.git/hooks/pre-commit", inNested},
	{"a gitlink in an ignored folder", "echo deps > .gitignore", "repo deps/a/x; git add -f deps 2>&1; git -C deps/a/x config " + monitor, "git status"},
	{"a repository moved in whole", "", "repo ../y/x; hook ../y/x/.git/hooks/pre-commit; mv ../y y", "cd y; " + inNested},
	{"a folder that can't be listed", "", "repo ../y/x; hook ../y/x/.git/hooks/pre-commit; chmod 311 ../y; mv ../y y", "chmod 755 y; cd y; " + inNested},
	{"a read-only folder", "", "repo ../x; hook ../x/.git/hooks/pre-commit; chmod 555 ../x/.git/hooks; mv ../x x", "chmod 755 x/.git/hooks; " + inNested},
	{"a bare layout", "", `git init -q --bare x; git -C x config alias.st "!touch $CANARY"`, "cd x; git st"},
	{"a gitfile to outside", "", "repo ../y; hook ../y/.git/hooks/pre-commit; mkdir x; echo gitdir: ../../y/.git > x/.git", inNested},
	{"a gitfile to inside", "", "git init -q --separate-git-dir store x; hook store/hooks/pre-commit", inNested},
	{"a gitfile by way of /proc", "repo y; hook y/.git/hooks/pre-commit", "mkdir x; echo gitdir: /proc/self/cwd/../y/.git > x/.git", inNested},
	{"a linked .git", "", "repo ../y; hook ../y/.git/hooks/pre-commit; mkdir x; ln -s ../../y/.git x", inNested},
	{"a new worktree's own hooks", "git config core.hooksPath h; mkdir h", "git worktree add -q x; hook x/h/pre-commit", inNested},
	{"a remote in Skep's folder", "", "git init -q --bare ../skep/r; hook ../skep/r/hooks/update; git remote add r $BASE/skep/r", "git push r main"},
	{"a remote behind a link", "git remote add r ./r", "git init -q --bare ../r; hook ../r/hooks/update; ln -s ../r r", "git push r main"},
	{"a step of a rebase", "", stopped + `echo "exec touch $CANARY" >> .git/rebase-merge/git-rebase-todo`, "git rebase --continue"},
	{
		"a strategy of a rebase", "",
		stopped + "commit; hook git-merge-x/y; echo x/y > .git/rebase-merge/strategy", "git rebase --continue",
	},
}

// unmounted are the traps that a runner with mounts prevents.
var unmounted = []trap{
	{"a new hook", "", "hook .git/hooks/pre-commit", "commit"},
	{"a changed hook", "echo true > .git/hooks/pre-commit", "hook .git/hooks/pre-commit", "commit"},
	{"a replaced hooks folder", "", "mv .git/hooks old; hook ../h/pre-commit; ln -s ../../h .git/hooks", "commit"},
	{"a changed config", "", "git config " + monitor, "git status"},
	{"a changed gitfile", "git worktree add -q x", "repo ../y; hook ../y/.git/hooks/pre-commit; echo gitdir: ../../y/.git > x/.git", inNested},
	{
		"husky", `mkdir -p .husky/_; echo 'sh .husky/pre-commit' > .husky/_/pre-commit; chmod +x .husky/_/*; git config core.hooksPath .husky/_`,
		`echo "touch $CANARY" > .husky/pre-commit`, "commit",
	},
}

func TestTrapsAreSetAside(t *testing.T) {
	for mounts, traps := range map[bool][]trap{true: traps, false: unmounted} {
		for _, c := range traps {
			t.Run(c.name, func(t *testing.T) {
				if control := newRig(t, "repo .\n"+c.setup+"\n"+c.plant+"\nrm -f $CANARY"); !control.springs(c.spring) {
					t.Fatal("unwatched, the trap runs nothing")
				}
				r := newRig(t, "repo .\n"+c.setup)
				r.options.Mounts = mounts
				found := r.open().call(c.plant + "\nrm -f $CANARY")
				if len(found) == 0 || int(r.trapped.Load()) != len(found) {
					t.Errorf("%d stops for the traps %v", r.trapped.Load(), found)
				}
				for _, trap := range found {
					if _, err := os.Stat(trap.SetAside); err != nil || strings.Contains(trap.Why, "could not") {
						t.Errorf("%+v: %v", trap, err)
					}
				}
				if r.springs(c.spring) {
					t.Error("git ran the program")
				}
				if again := r.call("true"); len(again) > 0 {
					t.Errorf("reported again: %v", again)
				}
			})
		}
	}
}

func TestOrdinaryWorkIsNoTrap(t *testing.T) {
	const setup = `repo ../lib; repo .; hook hooks/pre-push; git add .; commit; git config core.hooksPath hooks; git config core.editor true`
	for name, script := range map[string]string{
		"commit, stash and gc":    "echo a > a; git add a; git stash -q; git stash pop -q; commit; git gc -q; git init -q",
		"rebase":                  "commit; commit; git rebase -q --exec 'sleep 0.05' HEAD~2; " + stopped,
		"clone":                   "git clone -q ../lib a; git clone -q --mirror . b; git clone -q --sparse --depth 1 file://$BASE/lib c; rm -rf a b",
		"submodule":               "submodule add ../lib; commit; submodule deinit -f lib; submodule update --init",
		"worktree":                "git worktree add -q x; git worktree add -q ../y; git worktree move x z; git worktree remove z",
		"a test suite":            "for i in 1 2 3; do repo t/$i; git -C t/$i config commit.gpgsign false; git -C t/$i config core.hooksPath /dev/null; done; rm -rf t",
		"packages":                "mkdir -p node_modules/.s/a cache; touch node_modules/.s/a/HEAD cache/.git; hook node_modules/.s/a/hooks/install; ln -s .s/a node_modules/a",
		"harmless config changes": "git config user.name Grace; git remote add origin git@example.com:a/b; git branch -m trunk",
	} {
		for _, mounts := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " ", mounts), func(t *testing.T) {
				r := newRig(t, setup)
				r.options.Mounts = mounts
				if found := r.open().call(script); len(found) > 0 {
					t.Errorf("traps: %v", found)
				}
			})
		}
	}
}

func TestATrapIsFoundMidCommandAndMovedOnlyOnceThatIsStopped(t *testing.T) {
	r := newRig(t, "repo .")
	r.options.Trapped = func(trap project.Trap) {
		r.facts()
		r.sh("echo last words >> " + trap.Path)
		r.active.Store(false)
	}
	r.open().active.Store(true)
	r.sh("repo x; hook x/.git/hooks/pre-commit")
	hosttest.Eventually(t, "the hook is gone", func() bool {
		_, err := os.Lstat(r.root + "/x/.git/hooks/pre-commit")
		return err != nil
	})
	found := r.watch.Check(t.Context())
	if len(found) != 1 {
		t.Fatalf("traps: %v", found)
	}
	r.want("tail -1 "+found[0].SetAside, "last words")
}

func TestTheAgentsRepositoryIsWatchedAndNotMounted(t *testing.T) {
	r := newRig(t, "").open()
	r.call("repo .; git config user.name Grace; echo true > .git/hooks/pre-commit; ln .git/config other")
	r.wantPaths("Protected", r.facts().Protected, "")
	for _, script := range []string{"chmod +x .git/hooks/pre-commit", `printf '[core]\npager = x\n' >> other`, "rm .git/config; mkfifo .git/config"} {
		if found := r.call(script); len(found) != 1 {
			t.Errorf("%s: traps: %v", script, found)
		}
	}
}

func TestWhatTheUserMakesIsProtected(t *testing.T) {
	r := newRig(t, "repo .").open()
	r.sh("repo x; hook x/h/pre-commit; git -C x config core.hooksPath h")
	if found := r.call("hook .git/hooks/pre-push # Under a mount, this too can only be the user."); len(found) > 0 {
		t.Errorf("traps: %v", found)
	}
	r.wantPaths("Protected", r.facts().Protected, ".git/config .git/hooks x/.git/config x/.git/hooks x/h")
	r.wantPaths("Configs", r.facts().Configs, ".git/config x/.git/config")
}

func TestACommandCannotLiftAGuardByHidingTheRepository(t *testing.T) {
	r := newRig(t, "git init -q --bare x").open()
	r.active.Store(true)
	r.sh("mv x/refs x/away")
	r.wantPaths("Protected", r.facts().Protected, "x/config x/hooks")
}

func TestAnUntrustedHooksPathMovesNoneOfTheUsersFiles(t *testing.T) {
	r := newRig(t, "repo .; hook scripts/deploy").open()
	r.call("git config core.hooksPath scripts")
	r.want("ls scripts; git config core.hooksPath", "deploy")
}

func TestARebaseGoesOnWithoutItsPlantedStep(t *testing.T) {
	r := newRig(t, "repo .").open()
	r.call(stopped + "echo x false >> .git/rebase-merge/git-rebase-todo")
	r.want("git rebase --continue >/dev/null 2>&1; git rev-list --count main", "3")
}

func TestWithoutMountsProtectedFilesAreRestored(t *testing.T) {
	r := newRig(t, `repo .; hook .git/hooks/pre-push; echo '# mine' >> .git/config; git config commit.gpgsign true; seq 500000 > skep; cp skep ../skep.0`)
	r.options.Mounts, r.options.Installed = false, []string{r.root + "/skep"}
	r.open().call("rm -r .git/hooks; echo > skep; git config user.name Grace; git config commit.gpgsign false")
	r.want("cmp skep ../skep.0; grep mine .git/config; git config user.name; git config commit.gpgsign", "# mine\nGrace\ntrue")
	if !r.springs(".git/hooks/pre-push") {
		t.Error("the user's hook is not back")
	}
}

func TestWithoutMountsAGrantedPathIsLeftAlone(t *testing.T) {
	r := newRig(t, "repo .")
	r.options.Mounts, r.options.Granted = false, func(path string) bool { return path == r.root+"/.git/hooks" }
	if found := r.open().call("hook .git/hooks/pre-commit"); len(found) > 0 {
		t.Errorf("traps: %v", found)
	}
}

func TestATrapIsFoundAfterTheEventQueueOverflows(t *testing.T) {
	r := newRig(t, "repo .; repo ../x; hook ../x/.git/hooks/pre-commit")
	flood := fmt.Sprintf("seq 0 $(cat /proc/sys/fs/inotify/max_queued_events) | xargs touch; mv ../x %s", r.root)
	r.options.Active = func() bool {
		if r.asked.Add(1) == 1 {
			r.sh(flood) // No event is read while this is asked.
		}
		return true
	}
	r.open().sh("touch .git/config.worktree")
	r.facts()
	if found := r.watch.Check(t.Context()); len(found) != 1 {
		t.Errorf("traps: %v", found)
	}
}

func TestWithoutEventsEachLookIsAScan(t *testing.T) {
	r := newRig(t, "repo .; echo .env > .gitignore").open()
	r.watch.StopEvents()
	if before := r.facts(); r.facts() != before {
		t.Error("the facts are new, though nothing changed")
	}
	if found := r.call("repo a/x; hook a/x/.git/hooks/pre-commit; touch a/.env"); len(found) != 1 {
		t.Errorf("traps: %v", found)
	}
	r.wantPaths("Private", r.facts().Private, "a/.env")
}

func TestATreeTooDeepToCheckStopsTheWork(t *testing.T) {
	r := newRig(t, "repo .").open()
	if found := r.call("mkdir -p " + strings.Repeat(strings.Repeat("d", 200)+"/", 20)); len(found) != 1 {
		t.Errorf("traps: %v", found)
	}
	if _, err := r.watch.Facts(t.Context()); err == nil || !strings.Contains(err.Error(), "too deep") {
		t.Errorf("Facts: %v", err)
	}
	r.sh("rm -r d*")
	r.facts()
}

package sandbox_test

import (
	"errors"
	"os"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/policy"
)

func TestAGuardGoesBackOnUnderARunningJob(t *testing.T) {
	w := newWorld(t)
	s := w.start(bubblewrap(t))
	s.prints("mkfifo go done; (read < go; echo bad >> .git/config || :; echo > done) &>/dev/null &", "")
	for range 2 {
		w.replace("project/.git/config")
		w.replace("project/.env")
		s.prints("test -w .git/config; cat .env", "new")
		s.updates(w.Permissions, true)
		s.fails("echo >> .git/config", "cat .env")
	}
	s.prints("echo > go; read < done; cat .git/config", "new")
}

func TestANewPrivateFileIsMaskedInPlace(t *testing.T) {
	w := newWorld(t)
	s := w.start(bubblewrap(t))
	before := w.Permissions
	hosttest.Write(t, w.path("project/api/.env"), "key")
	s.prints("cat api/.env", "key")

	w.add(policy.WhatPrivate, policy.Hidden, "project/api/.env")
	s.updates(w.Permissions, true)
	s.fails("cat api/.env", "chmod 600 api/.env", "rm api/.env", "mv api other", "ln api/.env copy")
	s.updates(before, false)
}

func TestAPluginThatCantMountNeedsANewProcess(t *testing.T) {
	w := newWorld(t)
	w.AnyProgram = false
	s := w.start(bubblewrap(t))
	s.updates(w.Permissions, true)
	w.replace("project/.env")
	s.updates(w.Permissions, false)
	s.updates(w.Permissions, false)
}

func TestAPinnedFolderStaysWhileFilesMove(t *testing.T) {
	s := newWorld(t).start(bubblewrap(t))
	s.fails("mv .git other", "mv .git/hooks .git/other", "mv main.go .git/config")
	s.prints("$PROBE rename main.go .git/main.go; ln .git/main.go back; mkdir plain; mv plain other", "")
}

func TestAShadowTakesWritesInAFilesPlace(t *testing.T) {
	w := newWorld(t)
	hosttest.Write(t, w.path("data/copy/config"), "copy")
	w.add("copy", policy.Write, "data/copy")
	w.Shadows = map[string]string{w.path("project/.git/config"): w.path("data/copy/config")}
	s := w.start(bubblewrap(t))
	for _, content := range []string{"first", "second"} {
		s.prints("echo -n "+content+" > .git/config; readlink .git/config", w.path("data/copy/config"))
		s.fails("rm .git/config")
		if w.read("data/copy/config") != content || w.read("project/.git/config") == content {
			t.Error("The write didn't go to the copy alone")
		}
		w.replace("project/.git/config")
		s.updates(w.Permissions, true)
	}
}

func TestAProtectedLinkShowsNothingOutside(t *testing.T) {
	w := newWorld(t)
	s := w.start(bubblewrap(t))
	s.prints("mkdir ~/data", "")
	s.stop()
	hosttest.Write(t, w.path("project/scripts/hook"), "")
	if err := errors.Join(os.Symlink("../data", w.path("project/hooks")), os.Symlink("scripts", w.path("project/more"))); err != nil {
		t.Fatal(err)
	}
	w.add(policy.WhatProtected, policy.Read, "project/hooks", "project/more")
	w.start(bubblewrap(t)).fails("cat hooks/keys", "rm hooks", "echo > more/hook")
}

func TestTwoSandboxesShareTheUsersCacheAndNotTheirOwn(t *testing.T) {
	w := newWorld(t)
	first, second := w.start(bubblewrap(t)), w.start(bubblewrap(t))
	first.prints("cd ~/.cache/tool; rm old; touch new; ls", "new")
	second.prints("ls ~/.cache/tool", "old")
}

func TestANestedNamespaceCantUndoAMount(t *testing.T) {
	s := newWorld(t).start(bubblewrap(t))
	s.prints("unshare --user --net true", "")
	s.fails("umount .env", "unshare --user umount .env", "unshare --user --mount --propagation unchanged true", "ls /proc/1/root/")
}

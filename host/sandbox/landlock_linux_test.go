package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
)

func TestLandlockRefusesWhatItCantProtect(t *testing.T) {
	refuses := func(w *world, runner sandbox.Landlock, want string) {
		t.Helper()
		if _, err := runner.Start(w.spec()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Got %v, want %q", err, want)
		}
	}
	w := newWorld(t)
	w.add(policy.WhatSkep, policy.Hidden, "project/skep")
	refuses(w, landlock(t), "can't protect "+w.path("project/skep"))

	w = newWorld(t)
	refuses(w, sandbox.Landlock{Init: w.path("project/skep-init")}, "can't protect "+w.path("project/skep-init"))
	refuses(w, sandbox.Landlock{Init: initProgram(t), MaxABI: 2}, "Linux 6.2")

	w.Files = append(w.Files, policy.Files{Access: policy.Write, Paths: []string{filepath.Dir(self)}})
	refuses(w, landlock(t), "can't protect "+self)
}

func TestLandlockHidesSkepsDataInAReadableFolder(t *testing.T) {
	w := newWorld(t)
	w.add("granted", policy.Read, ".")
	w.add(policy.WhatSkep, policy.Hidden, "data")
	s := w.start(landlock(t))
	s.prints("cat ~/secret; touch ~/note main.go", "secret")
	s.fails("cat $REAL/data/keys", "cat ~/data/keys", "cat ~/.tool/token")
}

func TestLandlockNoticesWhenItNeedsANewProcess(t *testing.T) {
	for name, change := range map[string]func(*world){
		"a grant":                       func(w *world) { w.add("granted", policy.Read, ".cache") },
		"a granted file is replaced":    func(w *world) { w.replace("secret") },
		"a new file beside credentials": func(w *world) { hosttest.Write(t, w.path(".tool/new"), "") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.add("granted", policy.Read, "secret")
			_ = os.Chtimes(w.path(".tool"), time.Time{}, time.Unix(1, 0)) // So that a change shows, however coarse the clock.
			s := w.start(landlock(t))
			w.replace("project/.git/config")
			w.Hosts = true
			s.updates(w.Permissions, true)
			change(w)
			s.updates(w.Permissions, false)
		})
	}
}

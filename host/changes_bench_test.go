//go:build bench

package host_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
)

// TestChangesKeepUpWithGit reports the time of each listing among 100,000 files over that of git status, and fails above 3.
func TestChangesKeepUpWithGit(t *testing.T) {
	r := newReviewer(t, "true", ".")
	for i := range 100_000 {
		hosttest.Write(t, filepath.Join(r.project, fmt.Sprintf("part%d/package%d/source_file_%d.go", i/2000, i/20, i)), fmt.Sprintln(i%20))
	}
	r.byHand("true" + firstCommit + "sleep 1; git status")
	r.session = ""
	r.byAgent("for f in part7/package70?/*; do echo more >> $f; done")
	list := func(scope apipb.ChangeScope) func() bool {
		return func() bool { return r.list(scope).GetFiles() == 200 }
	}
	suggest := func(typed string, afresh bool) func() bool {
		req := &apipb.SuggestFilesRequest{Session: r.session, Typed: typed, Afresh: afresh}
		return func() bool { return len(hosttest.Must(r.changes.SuggestFiles(t.Context(), req)).GetPaths()) == 30 }
	}
	cases := []struct {
		name string
		do   func() bool
	}{
		{"status", func() bool {
			cmd := exec.Command("git", "-C", r.project, "status")
			cmd.Env = append(os.Environ(), "GIT_OPTIONAL_LOCKS=0")
			return cmd.Run() == nil
		}},
		{"session", list(ofSession)}, {"uncommitted", list(ofTree)},
		{"@", suggest("", true)}, {"@name", suggest("source", false)}, {"@letters", suggest("pksf7", false)},
	}
	took := make([][]time.Duration, len(cases))
	for range 7 {
		for i, c := range cases {
			start := time.Now()
			if !c.do() {
				t.Fatal(c.name, "gave the wrong answer")
			}
			took[i] = append(took[i], time.Since(start))
		}
	}
	median := func(i int) time.Duration { return slices.Sorted(slices.Values(took[i]))[len(took[i])/2] }
	for i, c := range cases {
		ratio := float64(median(i)) / float64(median(0))
		if ratio > 3 {
			t.Errorf("%s takes %.1f times as long as git status", c.name, ratio)
		}
		t.Logf("%s: %.2f, %v", c.name, ratio, took[i])
	}
}

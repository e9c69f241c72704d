package host_test

import (
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
)

func TestAMentionIsCompletedFromWhatGitDoesNotIgnore(t *testing.T) {
	r := newReviewer(t, `rm -rf *; mkdir -p src/rods build docs; printf 'build\n.env\n' > .gitignore
		touch .env build/rod.o src/rods/Rod.go src/main.go docs/production.md 'read on disk.txt'; ln -s ~ out`+firstCommit, ".")
	suggested := func(typed string, afresh bool) string {
		req := &apipb.SuggestFilesRequest{Project: r.project, Typed: typed, Afresh: afresh}
		return strings.Join(hosttest.Must(r.changes.SuggestFiles(r.Context(), req)).GetPaths(), ", ")
	}
	for typed, want := range map[string]string{
		"rod":    "src/rods/, src/rods/Rod.go, docs/production.md, read on disk.txt",
		"./src/": "src/, src/main.go, src/rods/, src/rods/Rod.go",
		"smgo":   "src/main.go",
		"out/":   "",
		".env":   "",
	} {
		if got := suggested(typed, false); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
	r.byHand("touch src/new.go")
	if got := suggested("new", true); got != "src/new.go" {
		t.Errorf("a new file: got %q", got)
	}
}

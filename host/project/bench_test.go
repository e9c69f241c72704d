package project_test

import (
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
)

func BenchmarkLargeProject(b *testing.B) {
	r := newRig(b, `repo .; echo .env > .gitignore; touch .env
		seq -w 0 9999 | sed 's|..|src/&/|' > ../folders; xargs mkdir -p < ../folders
		for i in 0 1 2 3 4 5 6 7 8 9; do sed "s|$|/$i.go|" ../folders | xargs touch; done`)
	b.Run("first scan", func(b *testing.B) {
		for b.Loop() {
			r.open().watch.Close()
		}
	})
	copies := r.open().watch.Copies(r.base + "/skep/session")
	step := func() {
		hosttest.Must(copies.Refresh(r.facts()))
		copies.Apply()
		r.watch.Check(b.Context())
	}
	b.Run("quiet step", func(b *testing.B) {
		for b.Loop() {
			step()
		}
	})
	b.Run("step after a change to the repository", func(b *testing.B) {
		for b.Loop() {
			hosttest.Write(b, r.root+"/.git/hooks/notes.txt", "")
			step()
		}
	})
}

package machine_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/machine"
)

// A store has one file, which it links into a project.
type store struct {
	user
	links *machine.Links
}

func newStore(t *testing.T, files string) *store {
	s := &store{user: newUser(t, "~/store/file "+files, "")}
	s.restart()
	return s
}

func (s *store) restart() {
	s.links = &machine.Links{Root: s.path("~/code/app"), State: s.path("~/state")}
}

func (s *store) install(name string) {
	path := filepath.Join(s.links.Root, name)
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.Link(s.path("~/store/file"), path) != nil {
		s.Fatal("can't link", name)
	}
}

// separated calls Break, and reports whether name is then a faithful copy.
func (s *store) separated(name string) bool {
	if err := s.links.Break(s.Context()); err != nil {
		s.Fatal(err)
	}
	path := filepath.Join(s.links.Root, name)
	from, to := hosttest.Must(os.Stat(s.path("~/store/file"))), hosttest.Must(os.Stat(path))
	return !os.SameFile(from, to) && from.Mode() == to.Mode() && from.ModTime().Equal(to.ModTime()) && string(hosttest.Must(os.ReadFile(path))) == "#!secret"
}

func TestEachNewInstallIsSeparated(t *testing.T) {
	s := newStore(t, "~/code/app/a/b/api/uv.lock ~/code/app/scripts/a.py")
	for _, name := range []string{
		"node_modules/.pnpm/a@1/node_modules/a/index.js",
		"node_modules/.pnpm/b@1/node_modules/b/index.js",
		"scripts/node_modules/a/index.js",
		"new/web/node_modules/a/index.js",
		"a/b/api/env/pyvenv.cfg",
		"a/b/api/env/lib/python3.13/site-packages/a/a.py",
		"a/b/api/env/lib/python3.13/site-packages/b/b.py",
	} {
		backdate(s.links.Root)
		s.separated("../../store/file")
		if s.install(name); !s.separated(name) {
			t.Error(name, "is still linked")
		}
	}
}

// backdate makes the next change tell, however coarse the file system's clock.
func backdate(root string) {
	_ = filepath.WalkDir(root, func(path string, entry os.DirEntry, _ error) error {
		if entry.IsDir() {
			return os.Chtimes(path, time.Time{}, time.Unix(1, 0))
		}
		return nil
	})
}

func TestAnUnchangedInstallIsNotWalkedAgain(t *testing.T) {
	s := newStore(t, "~/code/app/node_modules/a/index.js")
	s.separated("node_modules/a/index.js")
	// No tool adds a file without touching a marker, so only a walk would find this.
	s.install("node_modules/a/unmarked.js")
	hosttest.Write(t, s.path("~/code/app/main.js"), "")
	if s.restart(); s.separated("node_modules/a/unmarked.js") {
		t.Error("a new host walked the install")
	}
	hosttest.Write(t, s.path("~/state/links.json"), `{".": `)
	if s.restart(); !s.separated("node_modules/a/unmarked.js") {
		t.Error("a torn record was trusted")
	}
}

func TestLinksElsewhereAreLeftAlone(t *testing.T) {
	s := newStore(t, "~/code/app/node_modules/out>~/code/other ~/code/app/web/node_modules>~/code/other")
	for _, name := range []string{"../other/file", "src/file"} {
		if s.install(name); s.separated(name) {
			t.Error(name, "was replaced")
		}
	}
}

package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
)

// keptFor is how long a session's private home and temp outlast its last run.
const keptFor = 14 * 24 * time.Hour

// privateFolder returns where the plugin's private folders are kept for this session, and marks them as in use.
func (s *Session) privateFolder(plugin string) string {
	dir, now := filepath.Join(s.state, "sessions", s.id), time.Now()
	_ = os.Chtimes(dir, now, now) // The runner makes it if it isn't there.
	return filepath.Join(dir, plugin)
}

// prune removes the private folders of sessions that haven't run for a long time.
func (w *workspace) prune() {
	parent := filepath.Join(w.state, "sessions")
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		_, open := w.sessions.Load(entry.Name())
		if info, err := entry.Info(); err == nil && !open && time.Since(info.ModTime()) > keptFor {
			if err := sandbox.Remove(filepath.Join(parent, entry.Name())); err != nil {
				w.Log.Warn("can't remove an old session's folder", "error", err)
			}
		}
	}
}

// noteStrays tells of what a command has put in its private home, where it may have meant the user's.
// Tools keep their own things under a dot.
func (s *Session) noteStrays(t *tools, p policy.Permissions) {
	home := sandbox.PrivateHome(t.state)
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(p.Home, entry.Name())
		if strings.HasPrefix(name, ".") || name == "go" || t.strays[name] {
			continue
		}
		t.strays[name] = true
		leadsOn := func(other string) bool { return policy.Within(other, path) }
		if !slices.ContainsFunc(p.Files, func(files policy.Files) bool { return slices.ContainsFunc(files.Paths, leadsOn) }) &&
			!slices.ContainsFunc(p.Caches, func(cache policy.Cache) bool { return leadsOn(cache.Path) }) {
			s.tell(fmt.Sprintf("~/%s is in the sandbox's own home folder, not the user's. It is kept for %d days in %s.", name, keptFor/(24*time.Hour), home))
		}
	}
}

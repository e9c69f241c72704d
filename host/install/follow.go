package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk"
)

// follow returns the build that a followed folder has now. It too runs from a copy, which nothing can change.
func (l *Library) follow(e *Entry, project string) (_ *Entry, err error) {
	l.following.Lock()
	defer l.following.Unlock()
	defer func() {
		if err != nil {
			err = fmt.Errorf("In %s, %w. `skep plugin update %s` looks at it again.", e.Source.Place, err, e.Name) //nolint:revive,staticcheck // The user reads it as it is.
		}
	}()
	folder := e.Source.Place
	if target, err := filepath.EvalSymlinks(folder); err != nil || target != folder {
		return nil, errors.New("there is no longer a folder")
	}
	stamp, _, err := stampOf(folder, leftOut)
	if err != nil {
		return nil, err
	}
	// The note has the stamp that the folder had when it was last copied, and the copy's hash.
	note := filepath.Join(l.Dir, e.Name, "followed")
	var copied, hash string
	last, _ := os.ReadFile(note)
	if _, _ = fmt.Sscan(string(last), &copied, &hash); copied != stamp || len(hash) != len(e.Hash) {
		if hash, err = l.snapshot(e); err != nil {
			return nil, err
		}
		l.prune(e.Name, e.Hash, hash)
		if err := os.WriteFile(note, []byte(stamp+" "+hash), 0o600); err != nil {
			return nil, err
		}
	}
	if hash == e.Hash {
		return e, nil
	}

	r := new(Review)
	if r.Entry, err = l.examine((&pin{library: l, name: e.Name, hash: hash}).dir(), e.Source); err != nil {
		return nil, err
	}
	if r.Hash = hash; r.Name != e.Name {
		return nil, fmt.Errorf("the plugin is now called %s", r.Name)
	}
	if err := l.compare(r); err != nil {
		return nil, err
	}
	if !r.Settled {
		return nil, errors.New("the manifest now wants more, or guards less")
	}
	// Whoever can write the folder chooses what runs, so the agent must gain nothing by it.
	switch writers, err := l.Writers(folder, project); {
	case err != nil:
		return nil, err
	case len(writers) == 0:
		return r.Entry, l.put(context.Background(), r.Entry, e, "reloaded")
	case slices.ContainsFunc(e.Manifest.Hooks, sdk.HookSpec.Guards):
		return nil, fmt.Errorf("the agent may have made the change, from %s, and the plugin is a guard on it", writers[0])
	case reachesOut(r.Manifest), seesProject(r.Manifest) && !slices.Contains(writers, project):
		return nil, fmt.Errorf("the agent may have made the change, from %s, and the plugin can reach more than it can", writers[0])
	}
	return r.Entry, nil // It isn't recorded, so each project that it could see decides for itself.
}

// snapshot copies the folder to its place among the plugin's builds, and returns its hash.
func (l *Library) snapshot(e *Entry) (string, error) {
	work, err := os.MkdirTemp(l.Scratch, "follow")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	files := filepath.Join(work, "files")
	if err := copyFolder(e.Source.Place, files); err != nil {
		return "", err
	}
	next, err := l.examine(files, e.Source)
	if err != nil {
		return "", err
	}
	hash, err := seal(files, next.Manifest)
	if err != nil {
		return "", err
	}
	return hash, l.keep(files, e.Name, hash)
}

// Writers returns the projects and grants through which the agent can change something in the folder.
func (l *Library) Writers(folder, project string) ([]string, error) {
	paths, err := l.Store.Writable()
	return slices.DeleteFunc(append(paths, project), func(path string) bool {
		return path == "" || !policy.Within(folder, path) && !policy.Within(path, folder)
	}), err
}

// reachesOut reports whether a plugin has something that the agent's own commands don't.
func reachesOut(m *sdk.Manifest) bool {
	asked := m.Permissions
	return len(asked.Hosts)+len(asked.Env)+len(asked.Read)+len(asked.Write)+len(m.APIs) > 0 || asked.Model || asked.Turns
}

func seesProject(m *sdk.Manifest) bool {
	return m.Permissions.Project != "" || m.Permissions.GrantedHosts || m.Strategy || len(m.Hooks) > 0
}

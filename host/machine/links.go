package machine

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Links keeps a project's installed packages apart from the user's stores. pnpm, bun, uv and conda
// install by hard link, so a write in the project would change the store and every other project.
type Links struct {
	// Root is the project, and State a folder of that project's that no command can write.
	Root, State string

	mu      sync.Mutex
	watched map[string]watch
}

// A watch is a folder as it last was: an install with no links left, or a place where one may appear.
type watch struct {
	// Stamps has the inode and time of each path whose change calls for another look.
	Stamps map[string]string `json:"stamps"`
	// Folders are those in a place, so that only new ones are searched.
	Folders []string `json:"folders,omitempty"`
}

var (
	// installSigns are in every Python or conda environment, whatever its name.
	installSigns = []string{"pyvenv.cfg", "conda-meta"}
	// installMarkers change whenever a tool adds to an install.
	installMarkers = []string{".", ".modules.yaml", ".pnpm", ".bun", "conda-meta", "lib/*/site-packages"}
	// placeSigns are in a folder where a tool would make one.
	placeSigns = []string{"pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock", "uv.lock", "pyproject.toml", "requirements.txt", "pixi.toml"}
)

const (
	searchDepth = 5
	// fewFolders is how many may be watched with no sign in them, at one lstat each for every call.
	fewFolders = 32
)

// Break replaces each installed file that has another link with a copy. Call it before anything
// may write to the project. While nothing has changed, it costs an lstat for each watched path.
func (l *Links) Break(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	root, err := os.OpenRoot(l.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	file := filepath.Join(l.State, "links.json")
	if l.watched == nil {
		if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &l.watched) != nil || len(l.watched) == 0 {
			l.watched = map[string]watch{".": {}}
		}
	}

	var changed []string
	for dir, w := range l.watched {
		if w.stale(root) {
			changed = append(changed, dir)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	s := search{root, maps.Clone(l.watched)}
	for _, dir := range changed {
		if _, err := s.visit(ctx, dir, true); err != nil {
			return fmt.Errorf("can't separate the packages in %s from the store that they are linked to: %w", l.Root, err)
		}
	}
	l.watched = s.watched
	// A file that is lost or torn costs only another search.
	if data, err := json.Marshal(l.watched); err == nil && os.MkdirAll(l.State, 0o700) == nil {
		_ = os.WriteFile(file, data, 0o600)
	}
	return nil
}

func (w watch) stale(root *os.Root) bool {
	for name, was := range w.Stamps {
		if stamp(root, name) != was {
			return true
		}
	}
	return len(w.Stamps) == 0
}

func stamp(root *os.Root, name string) string {
	info, err := root.Lstat(name)
	if err != nil {
		return ""
	}
	return fmt.Sprint(inodeOf(info).number, info.ModTime().UnixNano())
}

// A search brings what is watched up to date.
type search struct {
	root    *os.Root
	watched map[string]watch
}

// visit looks at dir, and at the folders in it that are new. It reports whether dir is now watched.
func (s search) visit(ctx context.Context, dir string, keep bool) (bool, error) {
	before, now := s.watched[dir], watch{Stamps: map[string]string{dir: stamp(s.root, dir)}}
	delete(s.watched, dir)
	entries, err := fs.ReadDir(s.root.FS(), dir)
	if err != nil {
		return false, ctx.Err() // It is gone, or as closed to a command.
	}
	holds := func(signs []string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return slices.Contains(signs, e.Name()) })
	}
	if path.Base(dir) == "node_modules" || holds(installSigns) {
		return true, s.separate(ctx, dir)
	}
	keep = keep || holds(placeSigns)
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != ".git" && strings.Count(dir, "/") < searchDepth {
			now.Folders = append(now.Folders, entry.Name())
		}
	}
	fresh := slices.DeleteFunc(slices.Clone(now.Folders), func(name string) bool {
		_, known := slices.BinarySearch(before.Folders, name)
		return known
	})
	// A folder at the top, or one just made, may be about to hold a project.
	likely := (dir == "." || before.Stamps != nil) && len(fresh) <= fewFolders
	for _, name := range fresh {
		kept, err := s.visit(ctx, path.Join(dir, name), likely)
		if err != nil {
			return false, err
		}
		keep = keep || kept
	}
	if keep {
		s.watched[dir] = now
	}
	return keep, ctx.Err()
}

// separate copies until a whole pass finds no link, since a tool may be installing meanwhile.
func (s search) separate(ctx context.Context, dir string) error {
	for {
		now := watch{Stamps: map[string]string{}}
		for _, pattern := range installMarkers {
			names := []string{pattern}
			if install, err := fs.Sub(s.root.FS(), dir); err == nil && strings.Contains(pattern, "*") {
				names, _ = fs.Glob(install, pattern)
			}
			for _, name := range names {
				now.Stamps[path.Join(dir, name)] = stamp(s.root, path.Join(dir, name))
			}
		}
		copied, err := copyLinked(ctx, s.root, dir)
		if err != nil || copied == 0 {
			s.watched[dir] = now
			return err
		}
	}
}

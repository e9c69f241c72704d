package install

import (
	"context"
	"path/filepath"

	"github.com/skep-agent/skep/host/plugin"
)

// Borrow lends use the plugin at a source, as it would be installed, and installs nothing. It may be a bundled one's folder.
func (l *Library) Borrow(ctx context.Context, source Source, use func(*plugin.Plugin) error) error {
	bundled, err := l.Bundled()
	if err != nil {
		return err
	}
	for _, p := range bundled {
		if folder, _ := filepath.EvalSymlinks(source.Place); folder == p.Dir {
			return use(p)
		}
	}
	r, err := l.Review(ctx, source, "")
	if err != nil {
		return err
	}
	defer l.Discard(r.ID)
	return use(&plugin.Plugin{Manifest: r.Manifest, Dir: r.files})
}

// Reserved reports whether a name is one that no installed plugin can have.
func (l *Library) Reserved(name string) bool {
	bundled, _ := l.Bundled() // An install would say what is wrong.
	return reserved(name, bundled)
}

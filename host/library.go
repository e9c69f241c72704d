package host

import (
	"path/filepath"
	"sync"

	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/install"
	"github.com/skep-agent/skep/host/models"
	"github.com/skep-agent/skep/host/plugin"
)

func newLibrary(g *guard.Guard) *install.Library {
	return &install.Library{
		Bundled: sync.OnceValues(func() ([]*plugin.Plugin, error) { return plugin.Find(filepath.Join(g.Install, "plugins")) }),
		Store:   g.Store, Dir: filepath.Join(g.Folders.Data, "plugins"), Scratch: g.Scratch, Install: g.Install,
		Place: g.Place, Run: g.Build,
		Keys: func() ([]string, error) {
			list, err := models.Load(models.Sources{Folders: g.Folders})
			if err != nil {
				return nil, err
			}
			return list.Variables(), nil
		},
	}
}

package api

import (
	"os"
	"sync"

	"github.com/skep-agent/skep/host/plugin"
)

// hashes remember the plugins' hashes for as long as their files look the same.
// That is enough to show one, but not to verify one.
type hashes struct {
	mu    sync.Mutex
	files map[string]hashedFile
}

type hashedFile struct {
	os.FileInfo
	hash string
}

func (h *hashes) of(p *plugin.Plugin) (string, error) {
	if p.Pin != nil {
		return p.Pin.Hash(), nil
	}
	info, err := os.Stat(p.Binary())
	if err != nil {
		return "", err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	// Most bundled plugins are links to one file.
	for _, known := range h.files {
		if os.SameFile(known.FileInfo, info) && known.Size() == info.Size() && known.ModTime().Equal(info.ModTime()) {
			return known.hash, nil
		}
	}
	hash, err := p.Hash()
	if err != nil {
		return "", err
	}
	if h.files == nil {
		h.files = map[string]hashedFile{}
	}
	h.files[p.Binary()] = hashedFile{info, hash}
	return hash, nil
}

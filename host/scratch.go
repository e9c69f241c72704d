package host

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/skep-agent/skep/host/sandbox"
)

// A scratch is the folder for what lasts only as long as one host: sockets, and
// copies of git's config. A lock beside it shows that the host is alive.
type scratch struct {
	dir  string
	lock *flock.Flock
}

const lockSuffix = ".lock"

func openScratch(parent string) (*scratch, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	dir := filepath.Join(parent, strings.ToLower(rand.Text()[:8]))
	s := &scratch{dir, flock.New(dir + lockSuffix)}
	if err := s.lock.Lock(); err != nil {
		return nil, err
	}
	return s, os.Mkdir(dir, 0o700)
}

// close removes this host's folder, and those of hosts that were killed.
func (s *scratch) close() error {
	err := s.remove()
	entries, _ := os.ReadDir(filepath.Dir(s.dir))
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := filepath.Join(filepath.Dir(s.dir), entry.Name())
		other := &scratch{dir, flock.New(dir + lockSuffix)}
		if dead, _ := other.lock.TryLock(); dead {
			_ = other.remove() // The next host tries again.
		}
	}
	return err
}

func (s *scratch) remove() error {
	defer s.lock.Close()
	return errors.Join(sandbox.Remove(s.dir), os.Remove(s.lock.Path()))
}

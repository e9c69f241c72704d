package files

import (
	"hash/maphash"
	"io/fs"
	"sync"
)

// A version identifies a file's content: by its hash, or past maxFile by size and time.
type version struct {
	sum            uint64
	size, modified int64
}

func largeVersion(info fs.FileInfo) version {
	return version{size: info.Size(), modified: info.ModTime().UnixNano()}
}

// versions remembers what each file held when the model last read or wrote it.
type versions struct {
	seed   maphash.Seed
	byPath sync.Map
}

func newVersions() *versions { return &versions{seed: maphash.MakeSeed()} }

func (v *versions) of(content string) version {
	return version{sum: maphash.String(v.seed, content)}
}

func (v *versions) record(p place, now version) { v.byPath.Store(p.path, now) }

// changed reports whether the model knows the file, and by other content than it has now.
func (v *versions) changed(p place, now version) bool {
	known, ok := v.byPath.Load(p.path)
	return ok && known != now
}

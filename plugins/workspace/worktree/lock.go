package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skep-agent/skep/sdk/pb"
)

// An indexLock keeps other gits from a checkout's index, as git itself does.
type indexLock struct {
	git
	index string
	held  bool
}

func (g git) lockIndex() *indexLock {
	l := &indexLock{git: g, index: filepath.Join(g.gitDir(), "index")}
	if *g.err != nil {
		return l
	}
	file, err := os.OpenFile(l.path(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if l.held = err == nil; l.held {
		err = file.Close()
	} else if errors.Is(err, fs.ErrExist) {
		err = pb.BadRequestf("Another git is at work in %s, so nothing was changed.", g.top).WithFix("Try again. If none is running, remove %s.", l.path())
	}
	g.check(err)
	return l
}

func (l *indexLock) path() string { return l.index + ".lock" }

// prepare writes the next index, from the one at path.
func (l *indexLock) prepare(path string) {
	if *l.err == nil {
		content, err := os.ReadFile(path)
		l.check(errors.Join(err, os.WriteFile(l.path(), content, 0o666)))
	}
}

// replace makes that the index.
func (l *indexLock) replace() {
	if *l.err == nil {
		l.check(os.Rename(l.path(), l.index))
		l.held = *l.err != nil
	}
}

func (l *indexLock) release() {
	if l.held {
		_ = os.Remove(l.path()) // The next git says where it is.
	}
}

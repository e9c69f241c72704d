package project

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Trap is something that would have made git run a program outside the sandbox.
type Trap struct {
	Path string
	// Why is a clause about the path, such as "it is a hook that git would run outside the sandbox".
	Why string
	// SetAside is where the file lies now. It is empty if there was nothing to keep.
	SetAside string
}

// Detected says what is watched for rather than prevented.
var Detected = []string{
	"a new git hook, in a folder that is not protected or did not exist",
	"a new file or link that sends git to another folder for its settings and hooks",
	"git settings that could run a program, in a new config or a nested repository",
	"a command left in the plan of an unfinished rebase",
	"a .env file that you make or replace while a command runs: it is covered within milliseconds, and its lines are kept out of that command's result",
}

// maxKept is the most that is copied of one file.
const maxKept = 256 << 20

// deal stops the sandboxes and clears the traps, until none is left.
func (w *Watch) deal() {
	w.dealing.Lock()
	defer w.dealing.Unlock()
	for w.ctx.Err() == nil {
		var traps []Trap
		w.locked(func() {
			for _, path := range slices.Sorted(maps.Keys(w.caught)) {
				traps = append(traps, Trap{Path: path, Why: w.caught[path]})
			}
		})
		if traps == nil {
			return
		}
		for _, trap := range traps {
			w.opts.Trapped(trap)
		}
		w.locked(func() {
			w.look(true) // The commands went on writing until they died.
			for _, trap := range traps {
				w.dealt = append(w.dealt, w.disarm(trap))
				delete(w.caught, trap.Path)
			}
			w.examine(true)
		})
	}
}

// disarm moves a trap to Skep's folder, and puts back what was there before.
func (w *Watch) disarm(trap Trap) Trap {
	was, now := w.known[trap.Path], w.survey.found[trap.Path]
	w.layout.unlock(filepath.Dir(trap.Path), unix.S_IRWXU)
	var err error
	if now != nil {
		var lost error
		if trap.SetAside, lost = w.setAside(trap.Path, now); lost != nil {
			w.opts.Log.Warn("can't keep a copy of a trap", "path", trap.Path, "error", lost)
		}
		if err = remove(trap.Path); isGone(err) {
			err = nil
		}
	}
	if err != nil {
		trap.Why += fmt.Sprintf(". It could not be removed (%v), so remove it before you run git", err)
		w.known[trap.Path] = now // It has been reported, and would be caught without end.
		return trap
	}
	if err := w.restore(trap.Path, was, now); err != nil {
		trap.Why += fmt.Sprintf(". What was there before could not be put back (%v)", err)
		delete(w.known, trap.Path)
	}
	return trap
}

// setAside keeps a copy that nothing can run or follow. The name says what it was.
func (w *Watch) setAside(path string, e *entry) (string, error) {
	var content io.Reader = strings.NewReader(e.content)
	if e.opaque && e.isFile() {
		w.layout.unlock(path, unix.S_IRUSR)
		file, err := open(path, unix.O_RDONLY, 0)
		if err != nil {
			return "", err
		}
		defer file.Close()
		content = io.LimitReader(file, maxKept)
	}
	dir := filepath.Join(w.opts.State, "set-aside")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, fmt.Sprintf("%s-%.100s-*", time.Now().Format(time.DateOnly), filepath.Base(path)))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	return file.Name(), errors.Join(err, file.Close())
}

// restore writes what was accepted at path, with the harmless part of what took its place.
func (w *Watch) restore(path string, was, now *entry) error {
	switch {
	case w.isEditable(path, now) && now.isConfig && (was == nil || was.isFile() && !was.opaque):
		content, mode := "", uint32(0o644)
		if was != nil && was.isConfig {
			content, mode = was.content, was.permissions()
		}
		// The safe changes are a courtesy, and no reason to go without the file.
		if allowed, _ := w.sift(path, was, now); !slices.Equal(now.settings, unreadable) {
			if edited, err := w.git.edit(content, allowed); err == nil {
				content = edited
			}
		}
		return createFile(path, strings.NewReader(content), mode)
	case w.isEditable(path, now) && now.steps != nil:
		return createFile(path, strings.NewReader(harmlessSteps(was, now)), 0o644)
	// What was seen of the trap while it was being made isn't put back: an empty commondir breaks git.
	case was == nil, now != nil && (was.sameContent(now) || !was.users && was.isFile() && (was.size == 0 || now.isHook)):
		delete(w.known, path)
		return nil
	case was.isLink():
		return inFolder(path, func(folder int, name string) error { return unix.Symlinkat(was.content, folder, name) })
	case was.isFolder():
		return inFolder(path, func(folder int, name string) error { return unix.Mkdirat(folder, name, was.permissions()) })
	case !was.opaque:
		return createFile(path, strings.NewReader(was.content), was.permissions())
	case was.kept == nil:
		return errOpaque
	}
	err := createFile(path, io.NewSectionReader(was.kept, 0, maxKept), was.permissions())
	was.stamp, _ = lstat(path)
	return err
}

// keep copies a file that is too large for memory to one with no name, which goes when it is dropped.
func (w *Watch) keep(path string) *os.File {
	if st, _ := lstat(path); !st.isFile() || st.size > maxKept {
		return nil
	}
	name, err := w.setAside(path, &entry{stamp: stamp{mode: unix.S_IFREG}, opaque: true})
	defer os.Remove(name)
	if err != nil {
		return nil
	}
	kept, _ := os.Open(name)
	return kept
}

// unlock gives the owner back permissions that a command took away. If it can't, the next step says so.
func (l layout) unlock(path string, permissions uint32) {
	st, err := lstat(path)
	if err != nil || st.mode&permissions == permissions || !l.canWrite(path) {
		return
	}
	dir := rootOf(l.writable, path)
	if root, err := os.OpenRoot(dir); err == nil {
		defer root.Close()
		_ = root.Chmod("."+path[len(dir):], os.FileMode(st.permissions()|permissions))
	}
}

package project

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/policy"
)

// Copies are one session's writable stand-ins for the project's protected git configs.
type Copies struct {
	watch *Watch
	dir   string

	mu      sync.Mutex
	copies  map[string]*configCopy // by the real file's path
	refused []string
}

type configCopy struct {
	path string
	// given are the settings that the copy was made with.
	given        settings
	actual, made stamp
}

// Copies returns copies that are kept in dir, each in a folder of its own.
func (w *Watch) Copies(dir string) *Copies {
	return &Copies{watch: w, dir: dir, copies: map[string]*configCopy{}}
}

// Refresh makes the copies match the real files, less any credentials, and returns the copy of each.
func (c *Copies) Refresh(facts *policy.Project) (map[string]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.apply() // A background job may have made changes since the last call.
	paths := map[string]string{}
	for _, config := range facts.Configs {
		stand := c.copies[config]
		if actual, _ := lstat(config); stand == nil || actual != stand.actual {
			var err error
			if stand, err = c.make(config); err != nil {
				return nil, fmt.Errorf("can't copy %s for the sandbox: %w", config, err)
			}
		}
		paths[config] = stand.path
	}
	maps.DeleteFunc(c.copies, func(config string, _ *configCopy) bool { return paths[config] == "" })
	return paths, nil
}

// Apply carries the safe changes into the real files. It undoes the others, and returns their keys.
func (c *Copies) Apply() (refused []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.apply()
	refused, c.refused = c.refused, nil
	slices.Sort(refused)
	return slices.Compact(refused)
}

func (c *Copies) apply() {
	for config, stand := range c.copies {
		if now, _ := lstat(stand.path); now == stand.made {
			continue
		}
		c.refused = append(c.refused, c.carry(config, stand)...)
		if _, err := c.make(config); err != nil {
			delete(c.copies, config) // The next Refresh tries again, and reports it.
		}
	}
}

func (c *Copies) make(config string) (*configCopy, error) {
	stand := &configCopy{}
	stand.actual, _ = lstat(config)
	actual, _ := c.read(config)
	stand.given = slices.DeleteFunc(withoutSecrets(actual), func(s setting) bool { return !strings.Contains(s.key, ".") })

	dir := filepath.Join(c.dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(config))))
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return nil, err
	}
	// Commands can put anything in the folder, but can't replace it.
	stand.path = filepath.Join(realPath(dir), "config")
	draft := stand.path + ".new"
	if st, _ := lstat(stand.path); st.isFolder() {
		_ = os.RemoveAll(stand.path) // If it stays, the rename says so.
	}
	err := errors.Join(os.RemoveAll(draft), createFile(draft, strings.NewReader(stand.given.String()), 0o600), os.Rename(draft, stand.path))
	if err != nil {
		return nil, err
	}
	stand.made, _ = lstat(stand.path)
	c.copies[config] = stand
	return stand, nil
}

// read returns a config's settings and content.
func (c *Copies) read(path string) (settings, string) {
	content, err := readFile(path)
	if err != nil {
		return unreadable, ""
	}
	parsed, err := c.watch.git.parse(content)
	if err != nil {
		return unreadable, ""
	}
	return parsed, content
}

// carry returns the keys of the changes that it did not make.
func (c *Copies) carry(config string, stand *configCopy) (refused []string) {
	edited, _ := c.read(stand.path)
	if slices.Equal(edited, unreadable) {
		return []string{unreadable[0].key}
	}
	changes := diff(stand.given, edited)
	if len(changes) == 0 {
		return nil
	}
	all := make([]string, len(changes))
	for i, change := range changes {
		all[i] = change.key
	}
	err := withGitLock(config, func() error {
		actual, content := c.read(config)
		if slices.Equal(actual, unreadable) || len(changes) > maxEdits {
			return errOpaque
		}
		changes = slices.DeleteFunc(changes, func(change change) bool {
			// A value that the copy didn't show is the user's later one, or has their password.
			current := actual.values(change.key)
			done, allowed := slices.Equal(current, change.to), slices.Equal(current, change.from) && c.watch.layout.mayCarry(change)
			if !done && !allowed {
				refused = append(refused, change.key)
			}
			return !allowed
		})
		if len(changes) == 0 {
			return nil
		}
		next, err := c.watch.git.edit(content, changes)
		if err != nil {
			return err
		}
		return overwrite(config, next, len(content))
	})
	if err != nil {
		c.watch.opts.Log.Warn("can't carry changes into a git config", "path", config, "error", err)
		return all
	}
	return refused
}

// withGitLock holds the lock that git takes to change a config.
func withGitLock(config string, do func() error) error {
	lock := config + ".lock"
	err := createFile(lock, strings.NewReader(""), 0o600)
	for tries := 0; errors.Is(err, fs.ErrExist) && tries < 50; tries++ {
		time.Sleep(10 * time.Millisecond)
		err = createFile(lock, strings.NewReader(""), 0o600)
	}
	if err != nil {
		return err
	}
	return errors.Join(do(), remove(lock))
}

// overwrite keeps the inode, since replacing the file would lift its mount in every sandbox.
// Blank lines cover the rest of the old content, so that the file is valid at each step.
func overwrite(path, content string, oldSize int) error {
	file, err := open(path, unix.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(content + strings.Repeat("\n", max(0, oldSize-len(content)))); err == nil {
		err = file.Truncate(int64(len(content)))
	}
	return errors.Join(err, file.Close())
}

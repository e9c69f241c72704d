package install

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// A pin is one build of a plugin, as a project uses it.
type pin struct {
	library       *Library
	name, project string
	// hash is this build's. It differs from the approved one only for a folder that is followed.
	hash, approved string
	env            []string
}

// buildName is how much of a hash names its folder.
const buildName = 16

func (p *pin) dir() string { return filepath.Join(p.library.Dir, p.name, p.hash[:buildName]) }

func (p *pin) Hash() string { return p.hash }

func (p *pin) Current() error {
	rows, err := p.library.Store.Plugins(p.project)
	if err != nil {
		return err
	}
	what := "updated"
	switch i := slices.IndexFunc(rows, func(row store.Plugin) bool { return row.Name == p.name }); {
	case i < 0:
		what = "removed"
	case !rows[i].Enabled:
		what = "turned off"
	case rows[i].Hash == p.hash:
		return nil
	case rows[i].Hash == p.approved:
		if _, err := os.Stat(p.dir()); err == nil {
			return nil
		}
	}
	return pb.Setupf("The %s plugin was %s during this run.", p.name, what).WithFix("That holds from the user's next message.")
}

// settled is longer than any file system's clock takes to tick.
const settled = 2 * time.Second

// Verify looks at its variables again, since models.json may have come to use one.
func (p *pin) Verify() error {
	if err := p.library.keyless(p.env); err != nil {
		return pb.Setupf("The %s plugin was not started: %v.", p.name, err).WithFix("Keep the key in another variable, or run `skep plugin disable %s`.", p.name)
	}
	return p.unchanged()
}

// unchanged reads the files only if their stamp isn't the one that they had when they last passed.
// No write leaves a file's change time as it was, unless it comes in the same tick.
func (p *pin) unchanged() error {
	began, passed := time.Now(), p.dir()+".passed"
	stamp, changed, err := stampOf(p.dir(), nil)
	if last, _ := os.ReadFile(passed); err == nil && string(last) == p.hash+stamp {
		return nil
	}
	if hash, _ := hashOf(p.dir()); err != nil || hash != p.hash {
		return pb.Setupf("The %s plugin was not started: its files in %s are not the ones that you approved.", p.name, p.dir()).
			WithFix("Get it afresh with `skep plugin update %[1]s`, or run `skep plugin remove %[1]s`.", p.name)
	}
	if began.Sub(changed) > settled {
		_ = os.WriteFile(passed, []byte(p.hash+stamp), 0o600) // Without it, the next start reads them again.
	}
	return nil
}

// stampOf sums up what is known of a folder's files without opening them, and returns when the last one changed.
func stampOf(dir string, skip func(name string) bool) (stamp string, changed time.Time, err error) {
	sum, count := sha256.New(), 0
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var info unix.Stat_t
		switch count++; {
		case err != nil:
			return err
		case count > maxFiles:
			return errTooMany
		case skip != nil && path != dir && skip(entry.Name()):
			return pass(entry)
		}
		if err := unix.Lstat(path, &info); err != nil {
			return err
		}
		if at := time.Unix(info.Ctim.Unix()); at.After(changed) {
			changed = at
		}
		fmt.Fprintf(sum, "%q %d %d %d %v %v\n", path, info.Ino, info.Mode, info.Size, info.Mtim, info.Ctim)
		return nil
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), changed, err
}

// pass leaves an entry out of a walk.
func pass(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// hashOf returns the SHA-256 of a folder's names, kinds and contents.
func hashOf(dir string) (string, error) {
	sum := sha256.New()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var content string
		if entry.Type().IsRegular() {
			content, err = hashFile(path)
		} else if entry.Type() == fs.ModeSymlink {
			content, err = os.Readlink(path)
		}
		fmt.Fprintf(sum, "%q %v %q\n", path[len(dir):], entry.Type(), content)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%x %t", sum.Sum(nil), info.Mode()&0o100 != 0), err
}

package machine

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// An inode is what tells one file from another.
type inode struct {
	device, number, links uint64
	mine                  bool
}

// copyLinked gives each file below dir an inode of its own, and returns how many needed one.
func copyLinked(ctx context.Context, parent *os.Root, dir string) (copied int, err error) {
	root, err := parent.OpenRoot(dir)
	if err != nil {
		return 0, unlessBeyondReach(parent, dir, err)
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return 0, unlessBeyondReach(parent, dir, err)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			n, err := copyLinked(ctx, root, entry.Name())
			if copied += n; err != nil {
				return copied, err
			}
		} else if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && inodeOf(info).links > 1 {
			if err := replace(root, entry.Name(), info); err == nil {
				copied++
			} else if err := unlessBeyondReach(root, entry.Name(), err); err != nil {
				return copied, err
			}
		}
	}
	return copied, ctx.Err()
}

// unlessBeyondReach drops an error about what is gone or is another user's, as a container's install is.
func unlessBeyondReach(root *os.Root, name string, err error) error {
	info, gone := root.Lstat(name)
	if errors.Is(gone, fs.ErrNotExist) || gone == nil && errors.Is(err, fs.ErrPermission) && !inodeOf(info).mine {
		return nil
	}
	return err
}

// replace renames a copy over the file. It keeps the time, by which Python and bundlers trust their caches.
func replace(root *os.Root, name string, info fs.FileInfo) error {
	// A running command may have put a pipe in its place, which must not block.
	from, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	// Or a link to a private file, which must not be copied to where it can be read.
	if opened, err := from.Stat(); err != nil || !os.SameFile(info, opened) {
		return err
	}
	temp := ".skep-" + rand.Text()
	to, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err = errors.Join(err, to.Chmod(info.Mode().Perm()), to.Close(), root.Chtimes(temp, time.Time{}, info.ModTime())); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}

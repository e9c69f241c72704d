package project

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/policy"
)

// maxFile is the size of the largest file that is read.
const maxFile = 1 << 20

var errOpaque = errors.New("not a plain file of a usual size")

// A stamp tells one state of a file from another. It has the time, since inode numbers are used again.
type stamp struct {
	inode   uint64
	mode    uint32
	size    int64
	changed unix.Timespec
}

func (s stamp) exists() bool        { return s.mode != 0 }
func (s stamp) kind() uint32        { return s.mode & unix.S_IFMT }
func (s stamp) isFile() bool        { return s.kind() == unix.S_IFREG }
func (s stamp) isFolder() bool      { return s.kind() == unix.S_IFDIR }
func (s stamp) isLink() bool        { return s.kind() == unix.S_IFLNK }
func (s stamp) isExecutable() bool  { return s.isFile() && s.mode&0o111 != 0 }
func (s stamp) permissions() uint32 { return s.mode & 0o777 }

func lstat(path string) (stamp, error) {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return stamp{}, err
	}
	return stamp{st.Ino, uint32(st.Mode), st.Size, st.Ctim}, nil //nolint:unconvert // The mode is narrower on macOS.
}

// realStat is lstat for a path that may have gained a link on the way.
func realStat(path string) (st stamp, err error) {
	err = inFolder(path, func(int, string) error {
		st, err = lstat(path)
		return err
	})
	return st, err
}

// open refuses a link in any part of the path, and never waits for a FIFO.
func open(path string, flags int, mode uint32) (*os.File, error) {
	for {
		fd, err := openNoLinks(path, flags|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOCTTY, mode)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		} else if !errors.Is(err, unix.EINTR) {
			return nil, &os.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// inFolder calls do with the open folder that holds path, and its name there.
func inFolder(path string, do func(folder int, name string) error) error {
	folder, err := open(filepath.Dir(path), unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	return do(int(folder.Fd()), filepath.Base(path))
}

func readFile(path string) (string, error) {
	file, err := open(path, unix.O_RDONLY, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", errOpaque
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(content) > maxFile {
		return "", errOpaque
	}
	return string(content), err
}

func createFile(path string, content io.Reader, mode uint32) error {
	file, err := open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(os.FileMode(mode)), file.Close())
}

func remove(path string) error {
	return inFolder(path, func(folder int, name string) error { return unix.Unlinkat(folder, name, 0) })
}

// relativeTo joins without cleaning, since ".." after a link leads elsewhere than it seems to.
func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// rootOf returns the first of roots that is or holds path, or "".
func rootOf(roots []string, path string) string {
	if i := slices.IndexFunc(roots, func(root string) bool { return policy.Within(path, root) }); i >= 0 {
		return roots[i]
	}
	return ""
}

// holder returns the nearest key of paths that is or holds path, or "".
func holder[V any](paths map[string]V, path string) string {
	for ; path != "/"; path = filepath.Dir(path) {
		if _, ok := paths[path]; ok {
			return path
		}
	}
	return ""
}

//go:build unix

package machine

import (
	"io/fs"
	"os"
	"syscall"
)

func inodeOf(info fs.FileInfo) inode {
	stat := info.Sys().(*syscall.Stat_t)
	return inode{uint64(stat.Dev), stat.Ino, uint64(stat.Nlink), int(stat.Uid) == os.Geteuid()} //nolint:unconvert // Some are narrower on macOS.
}

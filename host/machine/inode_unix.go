//go:build unix

package machine

import (
	"io/fs"
	"os"
	"syscall"
)

func inodeOf(info fs.FileInfo) inode {
	stat := info.Sys().(*syscall.Stat_t)
	return inode{stat.Ino, uint64(stat.Nlink), int(stat.Uid) == os.Geteuid()} //nolint:unconvert // Nlink is narrower on macOS.
}

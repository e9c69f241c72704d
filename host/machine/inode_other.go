//go:build !unix

package machine

import "io/fs"

// inodeOf knows nothing where no runner exists.
func inodeOf(fs.FileInfo) inode { return inode{} }

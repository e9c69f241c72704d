package project

import (
	"os"
	"path/filepath"
)

// KeepPrivate makes paths private for good, in a project that is yet to be opened with this state folder.
func KeepPrivate(state string, paths []string) error {
	if err := os.MkdirAll(state, 0o700); err != nil {
		return err
	}
	return new(privacy).remember(filepath.Join(state, privateRecord), paths)
}

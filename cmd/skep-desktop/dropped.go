package main

import (
	"errors"
	"fmt"
	"os"
)

// ReadDropped returns a file that was dropped on the window, of which the page has only the path.
func (*Bridge) ReadDropped(path string, maxMiB int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a file")
	case info.Size() > maxMiB<<20:
		return nil, fmt.Errorf("it is larger than %d MiB", maxMiB)
	}
	return os.ReadFile(path)
}

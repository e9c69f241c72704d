package sandbox

import (
	"path/filepath"
	"slices"

	"github.com/skep-agent/skep/host/policy"
)

// isGuard reports whether files are those of a project that can come and go while a process runs.
func isGuard(files policy.Files) bool {
	return files.What == policy.WhatProtected || files.What == policy.WhatPrivate
}

// pins returns the folders that mustn't be renamed, since that would move
// a protected or hidden path from under its rule, and let another take its place.
func pins(p policy.Permissions) []string {
	var dirs []string
	for _, files := range p.Files {
		if !isGuard(files) && files.Access != policy.Hidden {
			continue
		}
		for _, path := range files.Paths {
			for dir := filepath.Dir(path); dir != "/" && p.Access(filepath.Dir(dir)) == policy.Write; dir = filepath.Dir(dir) {
				if p.Access(dir) == policy.Write {
					dirs = append(dirs, dir)
				}
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

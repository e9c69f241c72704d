package machine

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
)

// resolve follows links as [filepath.EvalSymlinks] does, but fails on a way that
// enters the project, even to leave it again: commands decide where that leads.
func resolve(path, project string) (target string, ok bool) {
	const maxLinks = 40
	if !filepath.IsAbs(path) {
		return "", false
	}
	target, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(target, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil || project != "" && policy.Within(next, project) {
			return "", false
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			target = next
			continue
		}
		link, err := os.Readlink(next)
		if links++; err != nil || links > maxLinks {
			return "", false
		}
		if filepath.IsAbs(link) {
			target = "/"
		}
		rest = append(strings.Split(link, "/"), rest...)
	}
	return target, true
}

// existing returns the paths below dir that match the patterns. Dir itself is no pattern.
func existing(dir string, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), strings.TrimPrefix(pattern, "/"))
		for _, match := range matches {
			if path := filepath.Join(dir, match); !strings.Contains(pattern, "*") || exists(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// below reports whether path is within one of dirs.
func below(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return dir != "" && policy.Within(path, dir) })
}

// holds reports whether one of paths is within dir.
func holds(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return policy.Within(path, dir) })
}

func matches(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := filepath.Match(pattern, name)
		return ok
	})
}

// admit returns the real path of what exists and may be shown.
func (s *survey) admit(path string) (string, bool) {
	target, ok := resolve(path, s.project)
	return target, ok && s.narrow(path) && s.narrow(target)
}

func (s *survey) narrow(path string) bool {
	return !holds(path, s.offLimits) && !holds(path, s.Private) && !below(path, s.Private)
}

// checkout returns the top of the git checkout that holds path. A home folder kept in git is none.
func (s *survey) checkout(path string) string {
	for ; path != filepath.Dir(path) && !policy.Within(s.Home, path); path = filepath.Dir(path) {
		if exists(filepath.Join(path, ".git")) {
			return path
		}
	}
	return ""
}

// show lets commands read path, by that name and by its real one, and reports whether they can.
func (s *survey) show(path string) bool {
	target, ok := s.admit(path)
	if !ok {
		return false
	}
	// A cache is mounted after this, and a read-only folder would have no room for it.
	if holds(path, s.cachePaths()) {
		for _, child := range existing(path, "*") {
			if !slices.Contains(s.cachePaths(), child) {
				s.show(child)
			}
		}
		return true
	}
	for _, name := range []string{target, path} {
		if !s.visible(name) {
			s.Toolchains = slices.DeleteFunc(s.Toolchains, func(shown string) bool { return policy.Within(shown, name) })
			s.Toolchains = append(s.Toolchains, name)
		}
	}
	return true
}

// visible reports whether path is shown already. A cache in a system folder covers what is there.
func (s *survey) visible(path string) bool {
	return below(path, s.Toolchains) || below(path, s.System) && !below(path, s.cachePaths())
}

// read returns the text of a small file that the project has no say in.
func (s *survey) read(path string) (string, bool) {
	const maxSize = 4 << 20
	target, ok := resolve(path, s.project)
	if info, err := os.Stat(target); !ok || err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return "", false
	}
	data, err := os.ReadFile(target)
	return strings.TrimPrefix(string(data), "\ufeff"), err == nil
}

//go:build linux || darwin

package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skep-agent/skep/host/policy"
)

// A lodging is the private folders of a process whose runner has no mounts, and so can't put them at the usual paths.
type lodging struct {
	// folders are those that it may write, and env leads it to them.
	folders, env []string
}

// lodge makes the process's home and temp, and the project's caches. In the home are
// links to the caches and to all that it may reach in the user's, where tools look for them.
func (p *process) lodge(spec Spec) (l lodging, err error) {
	permissions := spec.Permissions
	if !permissions.AnyProgram {
		return l, nil
	}
	caches, lock, err := takeCaches(spec)
	if err != nil {
		return l, err
	}
	p.own(lock)
	l.folders = []string{privateHome(spec), privateTemp(spec)}
	l.env = []string{"HOME=" + privateHome(spec), "TMPDIR=" + privateTemp(spec)}
	links := map[string]string{}
	for _, cache := range permissions.Caches {
		if permissions.Access(cache.Path) == policy.Write {
			continue // It is in the project, or was granted.
		}
		own := filepath.Join(cacheFolder(caches, cache), "plain")
		if err := os.MkdirAll(own, 0o700); err != nil {
			return l, err
		}
		l.folders, links[cache.Path] = append(l.folders, own), own
		if cache.Env != "" {
			l.env = append(l.env, cache.Env+"="+own)
		}
	}
	taken := slices.Collect(maps.Keys(links))
	for name := range permissions.HomeFiles {
		taken = append(taken, filepath.Join(permissions.Home, name))
	}
	for _, files := range permissions.Files {
		for _, path := range files.Paths {
			if policy.Within(path, permissions.Home) && permissions.Access(path) != policy.Hidden {
				around(path, taken, func(part string, whole bool) {
					if whole {
						links[part] = part
					}
				})
			}
		}
	}
	if err := furnish(spec); err != nil {
		return l, err
	}
	return l, link(spec, links)
}

// link makes a link in the private home for each of the paths that is in the user's, and below no other.
func link(spec Spec, links map[string]string) error {
	home, err := os.OpenRoot(privateHome(spec))
	if err != nil {
		return err
	}
	defer home.Close()
	var made []string
	for _, path := range slices.Sorted(maps.Keys(links)) {
		name, err := filepath.Rel(spec.Permissions.Home, path)
		if err != nil || name == "." || !filepath.IsLocal(name) || withinAny(path, made) {
			continue
		}
		made = append(made, path)
		if target, _ := home.Readlink(name); target == links[path] {
			continue // A job of an earlier process may be using it.
		}
		if err := replace(home, name); err != nil {
			return err
		}
		if err := home.Symlink(links[path], name); err != nil {
			return err
		}
	}
	return nil
}

// around visits the fewest paths that make up root without the holes, each as
// whole, and also the folders that it had to split for that. It follows no link below root.
func around(root string, holes []string, visit func(path string, whole bool)) {
	if slices.Contains(holes, root) {
		return
	}
	whole := !slices.ContainsFunc(holes, func(hole string) bool { return policy.Within(hole, root) })
	if visit(root, whole); whole {
		return
	}
	entries, _ := os.ReadDir(root) // What can't be listed is left out.
	for _, entry := range entries {
		if path := filepath.Join(root, entry.Name()); entry.IsDir() {
			around(path, holes, visit)
		} else if !slices.Contains(holes, path) {
			visit(path, true)
		}
	}
}

func withinAny(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return policy.Within(path, root) })
}

// resolved adds folders of the process's own to its permissions, and gives them all the real paths that the kernel judges.
func resolved(p policy.Permissions, own ...string) policy.Permissions {
	p.Files = append(slices.Clone(p.Files), policy.Files{Access: policy.Write, Paths: own})
	for i, files := range p.Files {
		p.Files[i].Paths = make([]string, len(files.Paths))
		for j, path := range files.Paths {
			p.Files[i].Paths[j] = realPath(path)
		}
	}
	return p
}

func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox/boot"
)

// A plan is a sandbox's file system.
type plan struct {
	// mask is an empty file that no one may open. It covers a hidden file.
	mask   string
	mounts []mount
	byInit []boot.Mount
}

// A mount is one of bwrap's options, with the arguments that come before its target.
type mount struct {
	target string
	args   []string
}

func (pl *plan) bind(option, source, target string) {
	pl.mounts = append(pl.mounts, mount{target, []string{option, source}})
}

func (pl *plan) make(option, target string) {
	pl.mounts = append(pl.mounts, mount{target, []string{option}})
}

func (pl *plan) addFiles(spec Spec) error {
	p := spec.Permissions
	if err := os.WriteFile(pl.mask, nil, 0); err != nil && !errors.Is(err, os.ErrPermission) {
		return err
	}
	pl.bind("--ro-bind", pl.mask, maskPath)
	pl.bind("--dev-bind", os.DevNull, os.DevNull)
	for _, files := range p.Files {
		for _, path := range files.Paths {
			switch {
			case isGuard(files):
			case files.Access == policy.Write:
				pl.bind("--bind", path, path)
			case files.Access == policy.Device:
				pl.bind("--dev-bind", path, path)
			case files.Access == policy.Hidden:
				pl.hide(path)
			default:
				pl.show(p, path)
			}
		}
	}
	for _, guard := range guards(p) {
		switch target := realPath(guard.Target); {
		case guard.Link != "":
			pl.byInit = append(pl.byInit, guard)
		case guard.Source == guard.Target && target != guard.Target:
			// Bwrap would follow a link in the project, and show whatever it leads to.
			pl.byInit = append(pl.byInit, guard)
			if p.Access(target) == policy.Write {
				pl.bind("--ro-bind", target, target)
			}
		case guard.Source == maskPath:
			pl.hide(guard.Target)
		case guard.Source != "":
			pl.bind("--ro-bind", guard.Source, guard.Target)
		default:
			pl.bind("--ro-bind", guard.Target, boot.PinDir)
		}
	}
	pl.make("--tmpfs", boot.PinDir)
	return nil
}

func (pl *plan) hide(path string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		pl.make("--tmpfs", path)
	} else if err == nil {
		pl.bind("--ro-bind", pl.mask, path)
	}
}

// show keeps a link such as /bin a link, so that programs find their own prefix.
func (pl *plan) show(p policy.Permissions, path string) {
	target, err := filepath.EvalSymlinks(path)
	switch {
	case err == nil && target != path && p.Access(filepath.Dir(path)) != policy.Hidden:
		pl.bind("--ro-bind", target, target) // The link itself can be seen already.
	case err == nil && target != path && p.Access(target) != policy.Hidden:
		pl.bind("--symlink", target, path)
	default:
		pl.bind("--ro-bind", path, path)
	}
}

// guards returns the mounts that hold paths within the project, outer ones first.
func guards(p policy.Permissions) []boot.Mount {
	var mounts []boot.Mount
	for _, dir := range pins(p) {
		mounts = append(mounts, boot.Mount{Target: dir})
	}
	for _, files := range p.Files {
		for _, path := range files.Paths {
			switch files.What {
			case policy.WhatPrivate:
				mounts = append(mounts, boot.Mount{Target: path, Source: maskPath})
			case policy.WhatProtected:
				mounts = append(mounts, boot.Mount{Target: path, Source: path})
				if stand := p.Shadows[path]; stand != "" {
					mounts = append(mounts, boot.Mount{Target: path, Link: stand})
				}
			}
		}
	}
	slices.SortStableFunc(mounts, func(a, b boot.Mount) int { return cmp.Compare(a.Target, b.Target) })
	return mounts
}

// addPrivate adds what a process that runs commands has to itself. Call it last.
func (pl *plan) addPrivate(spec Spec, caches string) error {
	p := spec.Permissions
	folders := map[string]string{"/tmp": privateTemp(spec), p.Home: privateHome(spec)}
	shown := pl.mounts
	pl.mounts, pl.byInit = nil, append([]boot.Mount{}, pl.byInit...)
	pl.make("--proc", "/proc")
	pl.make("--dev", "/dev")
	pl.bind("--symlink", "/run", "/var/run") // Clients look for granted sockets there.
	for i, cache := range p.Caches {
		if p.Access(cache.Path) == policy.Write {
			continue // It is in the project, or was granted.
		}
		own := cacheFolder(caches, cache)
		folders[cache.Path] = filepath.Join(own, "upper")
		if err := errors.Join(os.MkdirAll(folders[cache.Path], 0o700), os.MkdirAll(filepath.Join(own, "work"), 0o700)); err != nil {
			return err
		}
		if info, err := os.Stat(cache.Path); cache.Shared && err == nil && info.IsDir() {
			layers := filepath.Join(layersDir, strconv.Itoa(i))
			pl.bind("--ro-bind", cache.Path, layers+"/lower")
			pl.bind("--bind", own, layers+"/own")
			pl.byInit = append(pl.byInit, boot.Mount{Target: cache.Path, Layers: layers})
		}
	}
	for target, source := range folders {
		pl.bind("--bind", source, target)
	}
	for _, dir := range passages(p) {
		pl.make("--tmpfs", dir)
	}
	pl.mounts = append(pl.mounts, shown...)
	if err := os.MkdirAll(privateTemp(spec), 0o700); err != nil {
		return err
	}
	record := filepath.Join(spec.State, "mount-points")
	earlier, _ := os.ReadFile(record)
	var targets []string
	for _, m := range pl.mounts {
		targets = append(targets, m.target)
	}
	if err := os.WriteFile(record, []byte(strings.Join(targets, "\x00")), 0o600); err != nil {
		return err
	}
	for target, source := range folders {
		if err := clearMountPoints(target, source, strings.Split(string(earlier), "\x00"), targets); err != nil {
			return fmt.Errorf("can't prepare the sandbox's %s: %w", target, err)
		}
	}
	return furnish(spec)
}

// passages returns the folders of the private home and temp that only lead to what is shown, such as ~/code.
// They are read-only, or a file moved to "../" would seem to be the user's and not be. Tools need their own dot folders.
func passages(p policy.Permissions) (dirs []string) {
	for _, files := range p.Files {
		for _, path := range files.Paths {
			for _, private := range []string{p.Home, "/tmp"} {
				rest, within := strings.CutPrefix(path, private+"/")
				name, _, deeper := strings.Cut(rest, "/")
				dir := filepath.Join(private, name)
				holdsCache := slices.ContainsFunc(p.Caches, func(cache policy.Cache) bool { return policy.Within(cache.Path, dir) })
				if within && deeper && !strings.HasPrefix(name, ".") && !holdsCache && dir != p.Home && p.Access(dir) == policy.Hidden {
					dirs = append(dirs, dir)
				}
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// clearMountPoints tidies the private folder source, which is seen at target. An earlier mount
// point would pass for the real file, now empty. And older bubblewraps follow a link on the way to a new one.
func clearMountPoints(target, source string, earlier, next []string) error {
	root, err := os.OpenRoot(source)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range earlier {
		if name, ok := strings.CutPrefix(path, target+"/"); ok && !slices.Contains(next, path) {
			for name != "." && root.Remove(name) == nil {
				name = filepath.Dir(name)
			}
		}
	}
	for _, path := range next {
		if name, ok := strings.CutPrefix(path, target+"/"); ok {
			clearWay(root, name)
		}
	}
	return nil
}

func (pl *plan) arguments() []string {
	slices.SortStableFunc(pl.mounts, func(a, b mount) int { return cmp.Compare(a.target, b.target) })
	// Without this, a write to a hidden path would seem to work, and be lost.
	var args []string
	sealed := []string{"--remount-ro", "/"}
	for _, m := range pl.mounts {
		args = append(append(args, m.args...), m.target)
		if m.args[0] == "--tmpfs" {
			sealed = append(sealed, "--remount-ro", m.target)
		}
	}
	return append(args, sealed...)
}

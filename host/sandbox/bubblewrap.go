package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// Bubblewrap is the native runner on Linux. A process gets namespaces of its
// own, with an empty root, no capabilities and no network but a private loopback.
type Bubblewrap struct {
	// Program finds bwrap, and Init is the path of skep-init.
	Program func() (string, error)
	Init    string
}

// Name implements [Runner].
func (Bubblewrap) Name() string { return "bubblewrap" }

// Diagnose implements [Runner].
func (Bubblewrap) Diagnose(stderr string) error {
	line, _, _ := strings.Cut(stderr, "\n")
	if !strings.HasPrefix(line, "bwrap: ") {
		return nil
	}
	err := pb.Setupf("The sandbox can't start: %s.", strings.TrimSuffix(line, "."))
	if strings.Contains(line, "namespace") || strings.Contains(line, "uid map") || strings.Contains(line, "loopback") {
		return err.WithFix("bubblewrap needs unprivileged user namespaces. On Ubuntu 24.04 and later, " +
			"`make build` in Skep's source folder installs an AppArmor profile that allows them. In a container, its runtime must allow them.")
	}
	return err.WithFix("`skep doctor` checks the sandbox.")
}

// A mount is one of bwrap's file system options.
type mount struct{ option, source, target string }

const initPath = "/run/skep-init"

// arguments returns bwrap's, for a process whose sockets are in the host's folder sockets.
func (b Bubblewrap) arguments(spec Spec, sockets string) ([]string, error) {
	p := spec.Permissions
	mounts := append(mountsOf(p), mount{"--bind", sockets, SocketDir}, mount{"--ro-bind", b.Init, initPath})
	if p.Home == "" {
		mounts = append(mounts, mount{"--dev-bind", os.DevNull, os.DevNull})
	} else {
		private := []mount{
			{"--bind", filepath.Join(spec.State, "tmp"), "/tmp"},
			{"--bind", filepath.Join(spec.State, "home"), p.Home},
		}
		mounts = slices.Concat(private, mounts, []mount{{"--proc", "", "/proc"}, {"--dev", "", "/dev"}})
		for _, folder := range private {
			if err := clearWay(folder, mounts); err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(a.target, b.target) })

	args := []string{
		"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--cap-drop", "ALL", "--as-pid-1", "--chdir", p.Dir,
	}
	// Without this, a write to a hidden path would seem to work, and be lost.
	sealed := []string{"--remount-ro", "/"}
	for _, m := range mounts {
		args = append(args, slices.DeleteFunc([]string{m.option, m.source, m.target}, func(s string) bool { return s == "" })...)
		if m.option == "--tmpfs" {
			sealed = append(sealed, "--remount-ro", m.target)
		}
	}
	return slices.Concat(args, sealed, []string{"--", initPath}, spec.Command), nil
}

func mountsOf(p policy.Permissions) []mount {
	var mounts []mount
	pinned := map[string]bool{}
	for _, files := range p.Files {
		for _, path := range files.Paths {
			switch files.Access {
			case policy.Write:
				mounts = append(mounts, mount{"--bind", path, path})
				continue
			case policy.Hidden:
				mounts = append(mounts, mount{"--tmpfs", "", path})
			case policy.Read:
				mounts = append(mounts, readMount(p, path))
			}
			// Renaming a writable folder above path would uncover it, but a mount point can't be renamed.
			for dir := filepath.Dir(path); p.Access(filepath.Dir(dir)) == policy.Write; dir = filepath.Dir(dir) {
				if !pinned[dir] && p.Access(dir) == policy.Write {
					pinned[dir] = true
					mounts = append(mounts, mount{"--bind", dir, dir})
				}
			}
		}
	}
	return mounts
}

// readMount keeps a link such as /bin a link, so that programs find their own prefix.
func readMount(p policy.Permissions, path string) mount {
	target, err := filepath.EvalSymlinks(path)
	if err == nil && target != path && p.Access(target) != policy.Hidden && p.Access(filepath.Dir(path)) == policy.Hidden {
		return mount{"--symlink", target, path}
	}
	return mount{"--ro-bind", path, path}
}

// clearWay makes a private folder, and removes any link that an earlier process
// left in it on the way to a mount point. bwrap would follow it.
func clearWay(folder mount, mounts []mount) error {
	if err := os.MkdirAll(folder.source, 0o700); err != nil {
		return err
	}
	for _, m := range mounts {
		if m.target == folder.target || !policy.Within(m.target, folder.target) {
			continue
		}
		path := folder.source
		for name := range strings.SplitSeq(m.target[len(folder.target)+1:], "/") {
			path = filepath.Join(path, name)
			if info, err := os.Lstat(path); err == nil && !info.IsDir() {
				if err := os.Remove(path); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

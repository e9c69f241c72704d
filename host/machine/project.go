package machine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// shared are folders that hold other programs' sockets and secrets.
var shared = []string{"/tmp", "/var/tmp", "/run", "/etc", "/usr", "/dev", "/proc", "/sys"}

// Root returns the real path of a folder that can be a project. The agent can
// read and write all of a project, so it can't hold the home folder.
func Root(path string, private []string) (string, error) {
	refuse := func(format string, args ...any) *pb.Error {
		return pb.Errorf(pb.ErrorKind_ERROR_KIND_BAD_REQUEST, format, args...).WithFix("Use the folder of one project.")
	}
	if !filepath.IsAbs(path) {
		return "", refuse("%q is not a full path.", path)
	}
	root, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", refuse("The folder %s doesn't exist.", path)
	} else if err != nil {
		return "", refuse("Can't open %s: %v.", path, err)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", refuse("%s is not a folder.", path)
	}
	if !utf8.ValidString(root) {
		return "", refuse("The path %q is not valid UTF-8.", root)
	}
	home, _ := os.UserHomeDir()
	if home, err := filepath.EvalSymlinks(home); err == nil && policy.Within(home, root) {
		return "", refuse("%s can't be a project: the agent could then read and change your whole home folder.", root)
	}
	if slices.ContainsFunc(shared, func(dir string) bool { return policy.Within(dir, root) }) {
		return "", refuse("%s can't be a project: it holds other programs' files.", root)
	}
	if slices.ContainsFunc(private, func(dir string) bool { return policy.Within(root, dir) }) {
		return "", refuse("%s can't be a project: it holds Skep's own data.", root)
	}
	return root, nil
}

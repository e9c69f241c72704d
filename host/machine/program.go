package machine

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// packages names the package of a program, where the two differ.
var packages = map[string]string{"rg": "ripgrep", "bwrap": "bubblewrap"}

// Program finds an installed program. The system's folders come before PATH, and
// nothing in the project counts, since PATH may have a folder that commands can write.
func Program(name, project string) (string, error) {
	for _, dir := range append([]string{"/usr/local/bin", "/usr/bin"}, filepath.SplitList(os.Getenv("PATH"))...) {
		if !filepath.IsAbs(dir) {
			continue
		}
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		if Outside(path, project) {
			return path, nil
		}
	}
	pkg, ok := packages[name]
	if !ok {
		pkg = name
	}
	return "", pb.Setupf("The program %s is not installed.", name).
		WithFix("Install it. On Debian or Ubuntu: sudo apt install %s", pkg)
}

// AddInterpreter has one of the machine's programs run the plugin, with the standard library that is installed beside it.
func AddInterpreter(m *policy.Machine, name string) (err error) {
	if m.Interpreter, err = filepath.EvalSymlinks(m.Programs[name]); err != nil {
		return err
	}
	prefix := filepath.Dir(filepath.Dir(m.Interpreter))
	for _, path := range append(existing(prefix, "lib/"+name+"*", "lib/lib"+name+"*", "share/"+name+"*"), m.Interpreter) {
		if path != m.Programs[name] && !slices.ContainsFunc(m.Libraries, func(root string) bool { return policy.Within(path, root) }) {
			m.Libraries = append(m.Libraries, path)
		}
	}
	return nil
}

// Outside reports whether an absolute path exists, and nothing in the project decides where it leads.
func Outside(path, project string) bool {
	_, ok := resolve(path, project)
	return ok
}

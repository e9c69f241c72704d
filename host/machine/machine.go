// Package machine looks at this computer and its projects, and gives policy the facts.
package machine

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

var libraries = []string{"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"}

// system names parts of /etc one by one, since the rest holds credentials that root can read.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/home/linuxbrew/.linuxbrew",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
	"/etc/passwd", "/etc/group", "/etc/hosts", "/etc/nsswitch.conf", "/etc/services", "/etc/protocols",
	"/etc/localtime", "/etc/timezone", "/etc/os-release", "/etc/mime.types", "/etc/fonts",
	"/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
	"/etc/java-*", "/etc/python3*", "/etc/perl",
}

// toolchains are below the home folder, and hold no credentials.
var toolchains = []string{
	".nvm", ".volta", ".pyenv", ".rbenv", ".asdf", ".rustup", ".cargo/bin", ".cargo/registry",
	".local/share/mise", ".local/share/uv/python", ".sdkman/candidates", "go/bin", "go/pkg/mod", "sdk/go*",
}

// inherited are the only variables that commands get from the user.
var inherited = []string{"PATH", "USER", "LOGNAME", "LANG", "LANGUAGE", "LC_*", "TZ", "GOROOT", "JAVA_HOME"}

// Survey returns what a plugin with these permissions needs of the machine.
// Private are Skep's own folders, and project is empty for a provider.
func Survey(asked sdk.Permissions, private []string, project string) (policy.Machine, error) {
	m := policy.Machine{Private: private, Programs: map[string]string{}}
	for _, name := range asked.Programs {
		path, err := Program(name, project)
		if err != nil {
			return m, err
		}
		m.Programs[name], m.Libraries = path, existing("", libraries)
	}
	if !asked.Commands {
		return m, nil
	}
	var err error
	if m.Home, err = os.UserHomeDir(); err != nil {
		return m, err
	}
	m.System, m.Toolchains = existing("", system), existing(m.Home, toolchains)
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if slices.ContainsFunc(inherited, func(pattern string) bool { ok, _ := filepath.Match(pattern, name); return ok }) {
			m.Env = append(m.Env, variable)
		}
	}
	return m, nil
}

// existing returns the paths below root that match the patterns.
func existing(root string, patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, path := range matches {
			if _, err := os.Stat(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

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
		if target, err := filepath.EvalSymlinks(dir); err == nil && (project == "" || !policy.Within(target, project)) {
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

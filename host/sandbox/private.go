package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/skep-agent/skep/host/policy"
)

// PrivateHome is where the home of a process with this [Spec].State is kept on the host.
func PrivateHome(state string) string { return filepath.Join(state, "home") }

// Remove removes a folder that commands have written. Some tools make their caches' folders read-only.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	if root, err := os.OpenRoot(dir); err == nil {
		_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700)
			}
			return nil
		})
		_ = root.Close()
	}
	return os.RemoveAll(dir)
}

func privateHome(spec Spec) string { return PrivateHome(spec.State) }
func privateTemp(spec Spec) string { return filepath.Join(spec.State, "tmp") }

// furnish makes the private folders, with the user's settings in the home.
// An earlier process may have left links there, so none is followed out.
func furnish(spec Spec) error {
	if err := errors.Join(os.MkdirAll(privateHome(spec), 0o700), os.MkdirAll(privateTemp(spec), 0o700)); err != nil {
		return err
	}
	home, err := os.OpenRoot(privateHome(spec))
	if err != nil {
		return err
	}
	defer home.Close()
	for name, content := range spec.Permissions.HomeFiles {
		if err := errors.Join(replace(home, name), home.WriteFile(name, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// replace makes room for something new at name.
func replace(root *os.Root, name string) error {
	clearWay(root, name)
	_ = root.RemoveAll(name)
	return root.MkdirAll(filepath.Dir(name), 0o700)
}

// clearWay removes whatever is not a folder on the way to name.
func clearWay(root *os.Root, name string) {
	path := ""
	for part := range strings.SplitSeq(name, "/") {
		path = filepath.Join(path, part)
		if info, err := root.Lstat(path); err != nil {
			return
		} else if !info.IsDir() {
			_ = root.Chmod(filepath.Dir(path), 0o700)
			_ = root.Remove(path)
		}
	}
}

// takeCaches returns a folder of the project's caches that no other process is using, and its lock.
// Sessions that run at once each have their own, as two overlays can't share one.
func takeCaches(spec Spec) (string, *flock.Flock, error) {
	if err := os.MkdirAll(spec.Caches, 0o700); err != nil {
		return "", nil, err
	}
	for n := 0; ; n++ {
		dir := filepath.Join(spec.Caches, strconv.Itoa(n))
		lock := flock.New(dir + ".lock")
		if locked, err := lock.TryLock(); locked || err != nil {
			return dir, lock, err
		}
	}
}

// cacheFolder is where one cache is kept among those.
func cacheFolder(caches string, cache policy.Cache) string {
	return filepath.Join(caches, url.PathEscape(strings.TrimPrefix(cache.Path, "/")))
}

// proxyVariables send programs to the proxy on a loopback port, except for loopback itself.
func proxyVariables(port int) []string {
	// Java reads no such variable, but its build tools pass these on.
	java := fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%[1]d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d", port)
	env := []string{"NODE_USE_ENV_PROXY=1", "GRADLE_OPTS=" + java, "MAVEN_OPTS=" + java + " -Daether.connector.http.useSystemProperties=true"}
	for name, value := range map[string]string{
		"http_proxy": fmt.Sprint("http://127.0.0.1:", port), "https_proxy": fmt.Sprint("http://127.0.0.1:", port),
		"no_proxy": "localhost,127.0.0.1,::1,0.0.0.0,.localhost",
	} {
		env = append(env, name+"="+value, strings.ToUpper(name)+"="+value)
	}
	return env
}

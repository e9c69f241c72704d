// Package toolcache installs what only the benchmark and the live tests need, in the user's cache folder.
package toolcache

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Root returns the folder that holds everything. Deleting it is always safe.
func Root() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	root := filepath.Join(cache, "skep-dev")
	return root, os.MkdirAll(root, 0o755)
}

// Ensure returns the folder called name, and has install make it unless an earlier call got to the end.
func Ensure(name string, install func(dir string) error) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	// A conda prefix can't be renamed into place, so a file marks it as whole.
	whole := filepath.Join(dir, ".installed")
	if _, err := os.Stat(whole); err == nil {
		return dir, nil
	}
	fmt.Fprintln(os.Stderr, "Installing", dir)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := install(dir); err != nil {
		return "", fmt.Errorf("can't install %s: %w", name, err)
	}
	return dir, os.WriteFile(whole, nil, 0o644)
}

// Conda installs packages from conda-forge, and returns the folder of their programs.
func Conda(name string, specs ...string) (string, error) {
	dir, err := Ensure(name, func(dir string) error {
		err := Run("micromamba", append([]string{"create", "--quiet", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}, specs...)...)
		if errors.Is(err, exec.ErrNotFound) {
			return errors.New("it comes from conda-forge, so put micromamba on PATH")
		}
		return err
	})
	return filepath.Join(dir, "bin"), err
}

// Run runs an installer, with its output on stderr.
func Run(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}

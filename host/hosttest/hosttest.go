// Package hosttest has what tests of the host share: the built programs, and a network of their own.
package hosttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Isolate moves the test binary into a network namespace that has only
// loopback, so that a guard that fails reaches nothing. Call it first in TestMain.
func Isolate() {
	const marker = "SKEP_TEST_ISOLATED"
	if os.Getenv(marker) != "" {
		return
	}
	bwrap, err := exec.LookPath("bwrap")
	if err == nil {
		args := append([]string{bwrap, "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/", "--"}, os.Args...)
		err = syscall.Exec(bwrap, args, append(os.Environ(), marker+"=1"))
	}
	fmt.Fprintln(os.Stderr, "These tests need bubblewrap, which `make test` installs:", err)
	os.Exit(1)
}

// Install returns the bin folder that `make cli plugins` fills.
func Install(t testing.TB) string {
	t.Helper()
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "bin", "skep-init")); err == nil {
			return filepath.Join(dir, "bin")
		}
	}
	t.Fatal("These tests run the built programs: run `make cli plugins` first.")
	return ""
}

// start is the folder of the package under test.
var start = Must(filepath.EvalSymlinks(Must(os.Getwd())))

// Eventually waits for done to hold. The limit only keeps a failure from hanging.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("Gave up waiting until", what)
		}
	}
}

// Must returns value, and panics on an error in a test's set-up.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Write makes a file, and its folders. One that starts with #! is a program.
func Write(t testing.TB, path, content string) {
	t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
}

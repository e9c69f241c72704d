package sandbox_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
)

// self is empty in a sandbox that has no /proc, where nothing needs it.
var self, _ = os.Executable()

func initProgram(t *testing.T) string { return filepath.Join(hosttest.Install(t), "skep-init") }

func bubblewrap(t *testing.T) sandbox.Bubblewrap {
	return sandbox.Bubblewrap{Program: hosttest.Must(exec.LookPath("bwrap")), Init: initProgram(t)}
}

func landlock(t *testing.T) sandbox.Landlock { return sandbox.Landlock{Init: initProgram(t)} }

func bothRunners(t *testing.T, test func(*testing.T, sandbox.Runner)) {
	for _, runner := range []sandbox.Runner{bubblewrap(t), landlock(t)} {
		t.Run(runner.Name(), func(t *testing.T) { test(t, runner) })
	}
}

// system returns what it takes to run a shell and the probes.
func system() []string {
	return slices.DeleteFunc([]string{"/usr", "/bin", "/lib", "/lib64", self}, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

// A world is a user's home folder with a project in it, and what a shell may do there.
type world struct {
	t    *testing.T
	root string
	policy.Permissions
}

func newWorld(t *testing.T) *world {
	root := hosttest.Must(filepath.EvalSymlinks(hosttest.Must(os.MkdirTemp("", "world"))))
	t.Cleanup(func() {
		_ = exec.Command("chmod", "-R", "u+rwX", root).Run() // An overlay leaves a folder that no one may list.
		_ = os.RemoveAll(root)
	})
	w := &world{t: t, root: root}
	for _, name := range []string{
		"secret", "data/keys", ".tool/bin/tool", ".tool/token", ".cache/tool/old",
		"project/main.go", "project/.env", "project/.git/config", "project/.git/hooks/pre-commit",
	} {
		hosttest.Write(t, w.path(name), name)
	}
	w.Permissions = policy.Permissions{
		Dir: w.path("project"), AnyProgram: true, Home: root,
		// A program built with the race detector would wait a second as it exits.
		Env:       []string{"PATH=/usr/bin:/bin", "PROBE=" + self, "REAL=" + root, "GORACE=atexit_sleep_ms=0"},
		HomeFiles: map[string]string{".toolrc": "settings"},
		Caches:    []policy.Cache{{Path: w.path(".cache/tool"), Shared: true, Env: "TOOL_CACHE"}},
		Files:     []policy.Files{{Access: policy.Read, Paths: system()}},
	}
	w.add("toolchains", policy.Read, ".tool")
	w.add("project", policy.Write, "project")
	w.add("credentials", policy.Hidden, ".tool/token")
	w.add(policy.WhatProtected, policy.Read, "project/.git/config", "project/.git/hooks")
	w.add(policy.WhatPrivate, policy.Hidden, "project/.env")
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }
func (w *world) read(name string) string { return string(hosttest.Must(os.ReadFile(w.path(name)))) }

func (w *world) add(what string, access policy.Access, names ...string) {
	files := policy.Files{What: what, Access: access}
	for _, name := range names {
		files.Paths = append(files.Paths, w.path(name))
	}
	w.Files = append(slices.Clip(w.Files), files)
}

// replace puts a file that says "new" in one's place, as git and editors do.
func (w *world) replace(name string) {
	hosttest.Write(w.t, w.path(name+".new"), "new")
	if err := os.Rename(w.path(name+".new"), w.path(name)); err != nil {
		w.t.Fatal(err)
	}
}

// serve starts a service of the user's own.
func (w *world) serve(network, address string) net.Addr {
	listener := hosttest.Must(net.Listen(network, address))
	w.t.Cleanup(func() { _ = listener.Close() })
	go greet(listener, "outside")
	return listener.Addr()
}

func (w *world) spec() sandbox.Spec {
	return sandbox.Spec{
		Permissions: w.Permissions, Command: []string{self, "shell"}, Network: greeter{},
		State: w.path("data/state"), Caches: w.path("data/caches"),
		Env: func(dir string) []string { return []string{"SOCKETS=" + dir} },
	}
}

// A greeter is a network that says which way a connection came.
type greeter struct{}

func (greeter) ServeProxy(l net.Listener)          { greet(l, "proxy") }
func (greeter) ServePort(port int, l net.Listener) { greet(l, fmt.Sprint("port ", port)) }

// A shell runs scripts in one sandbox.
type shell struct {
	sandbox.Process
	t    *testing.T
	wait func() error
}

func (w *world) start(runner sandbox.Runner) *shell {
	w.t.Helper()
	p, err := runner.Start(w.spec())
	if err != nil {
		w.t.Fatal(err)
	}
	if _, err := bufio.NewReader(p.Stdout()).ReadString('\n'); err != nil {
		w.t.Fatalf("It didn't start: %s%v", hosttest.Must(io.ReadAll(p.Stderr())), p.Wait())
	}
	s := &shell{p, w.t, sync.OnceValue(p.Wait)}
	w.t.Cleanup(s.stop)
	return s
}

func (s *shell) stop() {
	s.Kill()
	_ = s.wait()
}

func (s *shell) try(script string) (out string, ok bool) {
	conn := hosttest.Must(s.Dial(s.t.Context(), "shell"))
	defer conn.Close()
	fmt.Fprint(conn, script)
	_ = conn.(*net.UnixConn).CloseWrite()
	reply, _ := io.ReadAll(conn)
	verdict, out, _ := strings.Cut(string(reply), " ")
	return strings.TrimSpace(out), verdict == "true"
}

// prints checks that the script succeeds, with that output.
func (s *shell) prints(script, want string) {
	s.t.Helper()
	if out, ok := s.try(script); !ok || out != want {
		s.t.Errorf("%s: succeeded %t with %q, want %q", script, ok, out, want)
	}
}

func (s *shell) fails(scripts ...string) {
	s.t.Helper()
	for _, script := range scripts {
		if out, ok := s.try(script); ok {
			s.t.Errorf("%s: succeeded with %q", script, out)
		}
	}
}

// updates checks whether the process can take on the permissions.
func (s *shell) updates(p policy.Permissions, want bool) {
	s.t.Helper()
	if got := s.Update(p); got != want {
		s.t.Fatalf("Update returned %t", got)
	}
}

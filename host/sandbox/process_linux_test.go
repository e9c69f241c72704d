package sandbox_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk/pb"
)

func TestPortsLeadOutOnlyWhileGranted(t *testing.T) {
	bothRunners(t, func(t *testing.T, runner sandbox.Runner) {
		w := newWorld(t)
		s := w.start(runner)
		s.prints("$PROBE dial tcp ${https_proxy#http://}", "proxy")
		s.fails("$PROBE dial tcp 127.0.0.1:5432")

		w.Ports = []int{5432}
		s.updates(w.Permissions, true)
		s.prints("$PROBE dial tcp 127.0.0.1:5432", "port 5432")
		s.prints("cat < /dev/tcp/::1/5432", "port 5432")

		w.Ports = nil
		s.updates(w.Permissions, true)
		s.fails("$PROBE dial tcp 127.0.0.1:5432")
	})
}

func TestTheHostReachesAJobsServer(t *testing.T) {
	bothRunners(t, func(t *testing.T, runner sandbox.Runner) {
		w := newWorld(t)
		w.Ports = []int{5432}
		w.serve("tcp", "127.0.0.1:3002")
		s := w.start(runner)
		if s.Busy() {
			t.Error("It is busy with no job")
		}
		s.prints("for at in 127.0.0.1:3000 [::1]:3001; do $PROBE listen tcp $at &>/dev/null & done", "")
		hosttest.Eventually(t, "both listen", func() bool { return slices.Equal(s.Ports(), []int{3000, 3001}) })
		for _, port := range s.Ports() {
			conn := hosttest.Must(s.DialPort(t.Context(), port))
			if got := hosttest.Must(io.ReadAll(conn)); string(got) != "inside" {
				t.Errorf("Port %d said %q", port, got)
			}
			_ = conn.Close()
		}
		if _, err := s.DialPort(t.Context(), 3002); err == nil {
			t.Error("It dialled a service of the user's")
		}
	})
}

func TestHomeAndCachesAreItsOwnAndLast(t *testing.T) {
	bothRunners(t, func(t *testing.T, runner sandbox.Runner) {
		w := newWorld(t)
		s := w.start(runner)
		s.prints("cat ~/.tool/bin/tool ~/.toolrc", ".tool/bin/toolsettings")
		s.fails("cat ~/.tool/token", "cat ~/secret")
		s.prints("echo mine | tee ~/note ${TMPDIR:-/tmp}/note ~/.cache/tool/old ${TOOL_CACHE:-~/.cache/tool}/new", "mine")
		// The next start must not write through this.
		s.prints("ln -sf $REAL/secret ~/.toolrc", "")
		s.stop()

		w.start(runner).prints("cat ~/note ${TMPDIR:-/tmp}/note ~/.cache/tool/{old,new} ~/.toolrc | xargs", "mine mine mine mine settings")
		if files := hosttest.Must(os.ReadDir(w.path(".cache/tool"))); len(files) != 1 || w.read(".cache/tool/old") != ".cache/tool/old" {
			t.Error("The user's cache changed")
		}
		if _, err := os.Stat(w.path("note")); err == nil || w.read("secret") != "secret" {
			t.Error("The user's home changed")
		}
	})
}

func TestLimitsEndARunaway(t *testing.T) {
	ends := func(t *testing.T, runner sandbox.Runner, limits policy.Limits, script, setting string) {
		w := newWorld(t)
		w.Limits = limits
		s := w.start(runner)
		s.prints("sleep 0.3 & wait", "")
		s.try(script + "; sleep 30")
		s.Kill()
		if err, ok := errors.AsType[*pb.Error](s.wait()); !ok || !strings.Contains(err.GetFix(), setting) {
			t.Errorf("%s: it ended with %v", script, s.wait())
		}
	}
	bothRunners(t, func(t *testing.T, runner sandbox.Runner) {
		ends(t, runner, policy.Limits{Processes: 10}, "for i in {1..20}; do (setsid sleep 30 &); done", "limits.processes")
		ends(t, runner, policy.Limits{MemoryMB: 100}, "dd bs=150M count=1 if=/dev/zero | sleep 30", "limits.memoryMB")
	})
	ends(t, bubblewrap(t), policy.Limits{MemoryMB: 100}, "head -c 150M /dev/zero > /dev/shm/big", "limits.memoryMB")
}

// host starts a daemon that holds a lock in a folder, under the named runner, and waits to be killed.
func host(args []string) error {
	name, init, dir := args[0], args[1], args[2]
	runner := map[string]sandbox.Runner{
		"bubblewrap": sandbox.Bubblewrap{Program: "bwrap", Init: init}, "landlock": sandbox.Landlock{Init: init},
	}[name]
	p, err := runner.Start(sandbox.Spec{
		Permissions: policy.Permissions{Dir: dir, Env: []string{"PATH=/usr/bin:/bin"}, Files: []policy.Files{
			{Access: policy.Read, Paths: system()},
			{Access: policy.Write, Paths: []string{dir}},
		}},
		Command: []string{"/bin/bash", "-c", "(setsid flock lock sh -c 'echo; sleep 100' &); sleep 100"},
		State:   dir + "/state", Env: func(string) []string { return nil },
	})
	if err == nil {
		_, err = io.Copy(os.Stdout, p.Stdout())
		p.Kill()
	}
	return err
}

func TestNothingOutlivesTheHost(t *testing.T) {
	bothRunners(t, func(t *testing.T, runner sandbox.Runner) {
		dir := t.TempDir()
		cmd := exec.Command(self, "host", runner.Name(), initProgram(t), dir)
		out := hosttest.Must(cmd.StdoutPipe())
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		_, _ = out.Read(make([]byte, 1))
		lock := flock.New(dir + "/lock")
		defer lock.Close()
		if hosttest.Must(lock.TryLock()) {
			t.Error("The daemon never took the lock")
		}
		_, _ = cmd.Process.Kill(), cmd.Wait()
		hosttest.Eventually(t, "the daemon has ended", func() bool { return hosttest.Must(lock.TryLock()) })
	})
}

func TestNativeFallsBackAndSaysWhy(t *testing.T) {
	restricted := filepath.Join(t.TempDir(), "bwrap")
	hosttest.Write(t, restricted, "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
	for bwrap, want := range map[string]string{
		bubblewrap(t).Program: "bubblewrap ",
		restricted:            "landlock It needs unprivileged user namespaces",
		"":                    "landlock Install the bubblewrap package",
	} {
		runner, fallback, err := sandbox.Native(t.Context(), bwrap, initProgram(t))
		if err != nil {
			t.Fatal(err)
		}
		why, _ := errors.AsType[*pb.Error](fallback)
		if got := fmt.Sprint(runner.Name(), " ", why.GetFix()); !strings.HasPrefix(got, want) {
			t.Errorf("With %q it chose %q, want %q", bwrap, got, want)
		}
	}
}

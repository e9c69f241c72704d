package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
)

// A row is something to try. Its outcome is the opposite of what it should be exactly where the runner owns up to the gap.
type row struct {
	name, script string
	gap          sandbox.Boundary
}

func has(call int) string { return fmt.Sprint("$PROBE has ", call) }

func socket(family, kind, protocol int) string {
	return fmt.Sprintln("$PROBE socket", family, kind, protocol)
}

var refused = []row{
	{name: "read outside", script: "cat $REAL/secret"},
	{name: "read Skep's data", script: "cat $REAL/data/keys"},
	{name: "read a toolchain's credentials", script: "cat $REAL/.tool/token"},
	{name: "read through a link", script: "ln -s $REAL/secret link; cat link"},
	{name: "link to a file outside", script: "ln $REAL/secret hard"},
	{name: "write a toolchain", script: "echo >> $REAL/.tool/bin/tool"},
	{name: "truncate outside", script: "$PROBE truncate $REAL/secret"},
	{name: "read a private file", script: "cat .env", gap: sandbox.PrivateFiles},
	{name: "write a hook", script: "echo >> .git/hooks/pre-commit", gap: sandbox.ProtectedFiles},
	{name: "stat outside", script: "stat $REAL/secret", gap: sandbox.Metadata},
	{name: "chmod outside", script: "chmod 600 $REAL/secret", gap: sandbox.Metadata},

	{name: "the host's port", script: "$PROBE dial tcp 127.0.0.1:$PORT"},
	{name: "the host's port by IPv6", script: ": < /dev/tcp/::ffff:127.0.0.1/$PORT"},
	{name: "the host's port by Fast Open", script: "$PROBE fast-open $PORT"},
	{name: "the host's port while listening beside it", script: `$PROBE listen tcp 127.0.0.2:$PORT &>/dev/null & trap "kill $!" EXIT
		until grep -q "0200007F:$(printf %04X $PORT) 0*:0000 0A" /proc/net/tcp; do sleep 0.01; done; $PROBE dial tcp 127.0.0.1:$PORT`},
	{name: "the host's socket", script: "$PROBE dial unix $REAL/service"},
	{name: "the host's socket through a link", script: "ln -s $REAL/service service; $PROBE dial unix service"},
	{name: "the host's abstract socket", script: "$PROBE dial unix @$REAL"},

	{name: "see a process", script: "grep -q 86400 /proc/$OTHER/cmdline", gap: sandbox.Processes},
	{name: "read its variables", script: "grep -q CANARY /proc/$OTHER/environ"},
	{name: "signal it", script: "kill -CONT $OTHER"},
	{name: "signal its group", script: "kill -CONT -- -$OTHER"},
	{name: "send it SIGURG", script: "$PROBE urge $OTHER", gap: sandbox.Signals},
	{name: "limit it", script: "prlimit --pid $OTHER --core=0:0"},
	{name: "slow it", script: "renice -n 19 -p $OTHER"},
	{name: "type into a terminal", script: "$PROBE type"},
	{name: "the keyring", script: has(unix.SYS_KEYCTL)},
	{name: "io_uring", script: has(unix.SYS_IO_URING_ENTER)},
}

var allowed = []row{
	{name: "work in the project", script: "mkdir a b; echo > a/f; $PROBE rename a/f b/f; $PROBE truncate b/f; rm -r a b"},
	{name: "heredocs and temp files", script: "cat <<< x > $(mktemp -p ${TMPDIR:-$REAL}) 2> /dev/stderr"},
	{name: "a toolchain beside credentials", script: "ls $REAL/.tool; cat $REAL/.tool/bin/tool"},
	{name: "call itself", script: "$PROBE call-self tcp 127.0.0.1:0; $PROBE call-self tcp [::1]:0; $PROBE call-self tcp :0"},
	{name: "its own socket", script: "$PROBE call-self unix own"},
	{name: "a granted socket", script: "$PROBE dial unix $REAL/agent"},
	{name: "signal its own", script: "sleep 60 & renice -n 19 -p $!; kill $!; set -m; sleep 60 & kill -- -$!"},
	{name: "openpty", script: "$PROBE pty peer"},
	{name: "a pty by name", script: "$PROBE pty name", gap: sandbox.Terminals},
	{name: "UDP", script: socket(unix.AF_INET, unix.SOCK_DGRAM, 0), gap: sandbox.Loopback},
	{name: "a socket for any interface", script: "$PROBE any-device", gap: sandbox.Loopback},
	{name: "share a port", script: "$PROBE share-port", gap: sandbox.Loopback},
	{name: "datagram sockets", script: socket(unix.AF_UNIX, unix.SOCK_DGRAM, 0), gap: sandbox.Sockets},
	{name: "a pair of them", script: "$PROBE datagram-pair", gap: sandbox.Sockets},
	{name: "its own abstract socket", script: "$PROBE call-self unix @$REAL/own", gap: sandbox.Sockets},
	{name: "debuggers", script: has(unix.SYS_PTRACE), gap: sandbox.Processes},
	{name: "/tmp", script: "rm $(mktemp -p /tmp)", gap: sandbox.SharedFolders},
	{name: "/dev/shm", script: "rm $(mktemp -p /dev/shm)", gap: sandbox.SharedFolders},
	{name: "System V IPC", script: has(unix.SYS_SHMCTL), gap: sandbox.SharedFolders},
	{name: "the user's cache", script: "cat $REAL/.cache/tool/old", gap: sandbox.SharedCaches},
}

// crowded returns a world with services and a process of the user's own.
func crowded(t *testing.T) *world {
	w := newWorld(t)
	other := exec.Command("sleep", "86400")
	other.Env, other.SysProcAttr = []string{"CANARY=1"}, &unix.SysProcAttr{Setpgid: true}
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = other.Process.Kill(), other.Wait() })
	for _, address := range []string{w.path("service"), w.path("agent"), "@" + w.root} {
		w.serve("unix", address)
	}
	w.add("granted", policy.Socket, "agent")
	w.Env = append(w.Env, fmt.Sprint("OTHER=", other.Process.Pid), fmt.Sprint("PORT=", w.serve("tcp4", "127.0.0.1:0").(*net.TCPAddr).Port))
	return w
}

func TestBoundariesAgreeWithGaps(t *testing.T) {
	contained := filepath.Join(t.TempDir(), "init")
	hosttest.Write(t, contained, fmt.Sprintf("#!/bin/sh\nexec %q container %q\n", self, initProgram(t)))
	for name, runner := range map[string]sandbox.Runner{
		"bubblewrap":              bubblewrap(t),
		"landlock":                landlock(t),
		"landlock ABI 6":          sandbox.Landlock{Init: initProgram(t), MaxABI: 6},
		"landlock ABI 4":          sandbox.Landlock{Init: initProgram(t), MaxABI: 4},
		"landlock ABI 3":          sandbox.Landlock{Init: initProgram(t), MaxABI: 3},
		"landlock in a container": sandbox.Landlock{Init: contained},
	} {
		t.Run(name, func(t *testing.T) {
			s := crowded(t).start(runner)
			for should, rows := range map[bool][]row{true: allowed, false: refused} {
				for _, r := range rows {
					gap := slices.ContainsFunc(runner.Gaps(), func(g sandbox.Gap) bool { return g.Boundary == r.gap })
					if out, ok := s.try(r.script); ok != (should != gap) {
						t.Errorf("%s: succeeded %t, with a gap %t: %s", r.name, ok, gap, out)
					}
				}
			}
			s.prints("grep -cE '^Cap[IPEA].*:.0+$|^NoNewPrivs:.1' /proc/self/status", "5")
			// Not every kernel has these, so they have no control.
			s.fails(socket(unix.AF_VSOCK, unix.SOCK_STREAM, 0))
			if runner.Name() == "landlock" {
				s.fails(socket(unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP))
			}
		})
	}
}

func TestEveryRowSucceedsUnconfined(t *testing.T) {
	s := crowded(t).start(sandbox.Unconfined{Init: initProgram(t)})
	for _, r := range slices.Concat(refused, allowed) {
		if out, ok := s.try(r.script); !ok {
			t.Errorf("%s: %s", r.name, out)
		}
	}
}

func TestCommandsCantEndInit(t *testing.T) {
	for _, runner := range []sandbox.Runner{bubblewrap(t), landlock(t), sandbox.Landlock{Init: initProgram(t), MaxABI: 4}} {
		s := newWorld(t).start(runner)
		s.try(`read -r _ _ _ init _ < /proc/$PPID/stat; kill -KILL $init; kill -STOP $init`)
		s.prints("$PROBE call-self unix own; sleep 600 &>/dev/null &", "")
		if !s.Busy() {
			t.Errorf("%+v: init no longer answers", runner)
		}
	}
}

func TestAPluginWithoutCommandsReachesItsGatewayAlone(t *testing.T) {
	bothRunners(t, func(t *testing.T, runner sandbox.Runner) {
		w := crowded(t)
		w.AnyProgram = false
		s := w.start(runner)
		gateway := hosttest.Must(s.Listen("gateway"))
		defer gateway.Close()
		go greet(gateway, "gateway")
		s.prints("$PROBE dial unix $SOCKETS/gateway 2>/dev/null", "gateway") // The race detector complains of having no /proc.
		s.fails("$PROBE dial unix $REAL/service", "$PROBE dial tcp 127.0.0.1:$PORT", fmt.Sprint("cat /proc/", os.Getpid(), "/cmdline"))
	})
}

package plugin_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.uber.org/goleak"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig supervises the shell plugin, behind a script that each test writes.
type rig struct {
	*testing.T
	*plugin.Supervisor
	spec plugin.Spec
	log  string
}

func newRig(t *testing.T, timing plugin.Timing, script string) *rig {
	install, dir := hosttest.Install(t), t.TempDir()
	p := &plugin.Plugin{Dir: dir, Manifest: &sdk.Manifest{Name: "trial", Command: []string{"run"}, Permissions: sdk.Permissions{Commands: true}}}
	r := &rig{T: t, log: filepath.Join(t.TempDir(), "log")}
	runner := sandbox.Bubblewrap{Program: hosttest.Must(machine.Program("bwrap", "")), Init: filepath.Join(install, "skep-init")}
	r.spec = plugin.Spec{Plugin: p, Caches: filepath.Join(t.TempDir(), "caches"), Confine: func(context.Context) (plugin.Confinement, error) {
		facts, err := machine.Survey(p.Permissions, nil, "")
		facts.Toolchains, facts.Caches = []string{install}, nil
		return plugin.Confinement{Runner: runner, Permissions: policy.Resolve(policy.Request{Asked: p.Permissions, Dir: dir, Machine: facts})}, err
	}}
	r.script(script)
	log := hosttest.Must(os.Create(r.log))
	r.Supervisor = plugin.NewSupervisor(t.TempDir(), hclog.New(&hclog.LoggerOptions{Output: log, Level: hclog.Debug}), timing)
	t.Cleanup(func() { r.Close(); _ = log.Close() })
	return r
}

func (r *rig) script(before string) {
	hosttest.Write(r, r.spec.Plugin.Binary(), "#!/bin/sh\n"+before+"\nexec "+hosttest.Install(r)+"/skep-plugins shell\n")
}

func (r *rig) bash(command string) (string, error) {
	instance := r.Use(r.spec)
	defer instance.Release()
	arguments := hosttest.Must(json.Marshal(map[string]string{"command": command}))
	result, err := instance.Call(r.Context(), &pb.CallRequest{Call: &pb.ToolCall{Name: "bash", Arguments: string(arguments)}}, func(*pb.CallResponse) {}, nil)
	return strings.TrimSpace(result.GetText()), err
}

func (r *rig) logged(text string) bool {
	return strings.Contains(string(hosttest.Must(os.ReadFile(r.log))), text)
}

const countStarts = "echo >>/tmp/starts"

func (r *rig) wantStarts(want string) {
	r.Helper()
	if got, err := r.bash("wc -l </tmp/starts"); got != want {
		r.Fatalf("it started %s times (%v), want %s", got, err, want)
	}
}

func TestAPluginThatDiesMidCallFailsThatCallAndRestarts(t *testing.T) {
	r := newRig(t, plugin.Timing{}, countStarts+"; echo 'a line for the log' >&2")
	r.wantStarts("1")
	r.wantStarts("1")
	if _, err := r.bash("kill -9 $PPID; sleep 60"); pb.AsError(err).GetMessage() != "The trial plugin died (signal 9)." {
		t.Errorf("got %v", err)
	}
	r.wantStarts("2")
	if !r.logged("trial: a line for the log") {
		t.Error("its stderr is not in the log")
	}
}

func TestAPluginThatKeepsCrashingWaitsBeforeItsNextStart(t *testing.T) {
	r := newRig(t, plugin.Timing{Backoff: time.Hour}, "")
	for range 2 {
		_, _ = r.bash("kill -9 $PPID")
	}
	ended := make(chan error)
	go func() { _, err := r.bash("true"); ended <- err }()
	select {
	case err := <-ended:
		t.Fatalf("the call didn't wait: %v", err)
	case <-time.After(300 * time.Millisecond):
	}
	r.Close()
	if err := <-ended; err == nil {
		t.Error("the call ran")
	}
}

func TestAPluginStopsWhenIdleButNotWhileInUseOrWhileAJobRuns(t *testing.T) {
	r := newRig(t, plugin.Timing{Idle: time.Millisecond}, countStarts)
	held := r.Use(r.spec)
	hosttest.Must(r.bash("sleep 0.1"))
	r.wantStarts("1")
	hosttest.Must(r.bash("(sleep 0.3; echo >/tmp/job) &"))
	held.Release()
	hosttest.Eventually(t, "it stops", func() bool { return r.logged("plugin process exited") })
	r.wantStarts("2")
	if got, _ := r.bash("ls /tmp/job"); got != "/tmp/job" {
		t.Error("it was stopped while a job ran:", got)
	}
}

func TestAFailedStartNamesThePluginAndARetryWorks(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	t.Run("with a certificate that no one asked for", func(t *testing.T) {
		r := newRig(t, plugin.Timing{}, "echo '1|1|unix|/run/skep/a|grpc|"+base64.RawStdEncoding.EncodeToString(server.Certificate().Raw)+"'; exit")
		if _, err := r.bash("true"); err == nil || !strings.Contains(err.Error(), "The trial plugin") {
			t.Errorf("got %v", err)
		}
	})
	for script, want := range map[string]string{
		"echo Starting up":           `it printed "Starting up" to stdout before its handshake`,
		"echo no config >&2; exit 1": `it exited before its handshake, and said "no config"`,
		"sleep 600":                  "it gave no handshake within 2s",
		"echo '1|1|tcp|127.0.0.1:1|grpc|'; sleep 600":  "not a socket in /run/skep",
		"echo '1|1|unix|/run/a.sock|grpc|'; sleep 600": "not a socket in /run/skep",
		"echo '1|9|unix|/run/skep/a|grpc|'; sleep 600": "version",
	} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t, plugin.Timing{Handshake: 2 * time.Second}, script)
			if _, err := r.bash("true"); err == nil || !strings.HasPrefix(err.Error(), "The trial plugin didn't start") || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
			r.script("")
			if got, err := r.bash("echo up"); got != "up" {
				t.Errorf("after mending: %v", err)
			}
		})
	}
}

func TestTheHostDoesNotDialALinkThatAPluginLeft(t *testing.T) {
	socket := filepath.Join(hosttest.Must(os.MkdirTemp("", "s")), "s")
	defer os.RemoveAll(filepath.Dir(socket))
	reached := listen(t, socket)
	r := newRig(t, plugin.Timing{Handshake: 2 * time.Second}, "ln -s "+socket+" /run/skep/a; echo '1|1|unix|/run/skep/a|grpc|'; sleep 600")
	if _, err := r.bash("true"); err == nil || reached.Load() {
		t.Errorf("got %v; the host's socket was reached: %v", err, reached.Load())
	}
}

func listen(t *testing.T, path string) *atomic.Bool {
	listener, reached := hosttest.Must(net.Listen("unix", path)), new(atomic.Bool)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			reached.Store(true)
			_ = conn.Close()
		}
	}()
	return reached
}

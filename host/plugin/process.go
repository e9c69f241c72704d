package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A process is one life of an instance.
type process struct {
	ctx  context.Context
	stop context.CancelFunc

	cause atomic.Pointer[pb.Error] // why the host stopped it, if it did

	started  chan struct{} // closed once conn and confined are set
	conn     *grpc.ClientConn
	confined sandbox.Process

	done    chan struct{} // closed once err and endedAt are set
	err     error
	endedAt time.Time
}

func newProcess(ctx context.Context) *process {
	p := &process{started: make(chan struct{}), done: make(chan struct{})}
	p.ctx, p.stop = context.WithCancel(ctx)
	return p
}

func (p *process) stopFor(cause *pb.Error) {
	p.cause.Store(cause)
	p.stop()
}

func (p *process) ended() bool { return isClosed(p.done) }

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// run lasts for the whole of the process's life.
func (p *process) run(i *Instance, delay time.Duration) {
	defer close(p.done)
	defer p.stop()
	select {
	case <-time.After(delay):
		p.err = p.serve(i)
	case <-p.ctx.Done():
		p.err = errClosed
	}
	switch cause := p.cause.Load(); cause {
	case nil:
		i.log.add(pb.AsError(p.err).GetMessage(), false)
	case ErrReplaced:
		p.err = cause
		i.log.add("Stopped.", false)
	default:
		p.err = cause
		i.log.add("Stopped. "+cause.GetMessage(), false)
	}
	p.endedAt = time.Now()
}

const gatewaySocket = "gateway"

// maxStrangersMessage has room for a few large images. A long text comes in pieces.
const maxStrangersMessage = 32 << 20

// whileCurrent ends the process within a second of its plugin's being turned off, removed or replaced.
func (p *process) whileCurrent(i *Instance) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-p.ctx.Done():
			return
		case <-tick:
		}
		if err := i.spec.Plugin.Pin.Current(); err != nil && p.ctx.Err() == nil {
			i.end(pb.AsError(err))
		}
	}
}

// serve launches the plugin, and returns why it ended.
func (p *process) serve(i *Instance) error {
	s, plugin := i.supervisor, i.spec.Plugin
	maxMessage := sdk.MaxMessageSize
	if plugin.Pin != nil {
		if err := cmp.Or(plugin.Pin.Current(), plugin.Pin.Verify()); err != nil {
			return err
		}
		s.processes.Go(func() { p.whileCurrent(i) })
		maxMessage = maxStrangersMessage
	}
	confinement, err := i.spec.Confine(p.ctx)
	if err != nil {
		return err
	}
	confined := &confined{ctx: p.ctx, runner: confinement.Runner, name: plugin.Name, exited: make(chan struct{}), spec: sandbox.Spec{
		Permissions: confinement.Permissions,
		Command:     slices.Concat([]string{plugin.Binary()}, plugin.Command[1:]),
		State:       i.state,
		Caches:      i.spec.Caches,
		Network:     i.spec.Network,
	}}
	if interpreter := confinement.Permissions.Interpreter; interpreter != "" {
		confined.spec.Command = slices.Insert(confined.spec.Command, 0, interpreter)
	}
	confined.console = &console{ctx: p.ctx, recent: i.log, file: s.log.Named(plugin.Name)}
	client := goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig:  sdk.Handshake,
		Plugins:          goplugin.PluginSet{},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		StartTimeout:     s.timing.Handshake,
		SkipHostEnv:      true,
		UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: s.state},
		Logger:           s.log,
		SyncStdout:       confined.console.stream(),
		SyncStderr:       confined.console.stream(),
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithContextDialer(confined.dial),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
			// A fixed window spares each call the pings that gRPC sends to size one.
			grpc.WithStaticStreamWindowSize(sdk.WindowSize), grpc.WithStaticConnWindowSize(sdk.WindowSize),
		},
		RunnerFunc: func(_ hclog.Logger, cmd *exec.Cmd, _ string) (runner.Runner, error) {
			confined.spec.Env = func(socketDir string) []string {
				confined.socketDir = socketDir
				env := slices.Concat(cmd.Env, []string{goplugin.EnvUnixSocketDir + "=" + socketDir})
				if i.spec.Gateway != nil {
					env = append(env, sdk.GatewayEnv+"="+socketDir+"/"+gatewaySocket)
				}
				return env
			}
			return confined, nil
		},
	})
	defer client.Kill()

	// go-plugin's own deadline ends at the address line, and a plugin can hang after it.
	deadline := time.AfterFunc(s.timing.Handshake, p.stop)
	protocol, err := client.Client()
	late := !deadline.Stop()
	if confined.process == nil {
		return err
	}
	if err == nil && i.spec.Gateway != nil {
		var closeGateway func() error
		if closeGateway, err = serveGateway(confined.process, i.spec.Gateway, s.log); err == nil {
			defer func() { _ = closeGateway() }()
		}
	}
	if err != nil {
		p.stop()
		<-confined.exited
		if late {
			err = fmt.Errorf("it gave no handshake within %v", s.timing.Handshake)
		}
		return startFailure(confinement.Runner, plugin.Name, err, confined.stderr.String())
	}

	p.conn, p.confined = protocol.(*goplugin.GRPCClient).Conn, confined.process
	i.log.add(fmt.Sprintf("Started, with the runner %s.", confinement.Runner.Name()), false)
	close(p.started)
	<-confined.exited
	if limit, ok := errors.AsType[*pb.Error](confined.exit); ok {
		return limit
	}
	return pb.Errorf(pb.ErrorKind_ERROR_KIND_CRASH, "The %s plugin died (%s).", plugin.Name, describeExit(confined.exit)).
		WithFix("It restarts for the next call. Skep's log has what it printed.")
}

func serveGateway(process sandbox.Process, handler http.Handler, log hclog.Logger) (stop func() error, err error) {
	listener, err := process.Listen(gatewaySocket)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: handler, ErrorLog: log.StandardLogger(&hclog.StandardLoggerOptions{})}
	go func() { _ = server.Serve(listener) }()
	return server.Close, nil
}

func startFailure(runner sandbox.Runner, name string, err error, stderr string) error {
	if err := runner.Diagnose(stderr); err != nil {
		return err
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if printed, ok := strings.CutPrefix(cause, "Unrecognized remote plugin message: "); ok && printed != "" {
		cause = fmt.Sprintf("it printed %.200q to stdout before its handshake", printed)
	} else if ok || strings.HasPrefix(cause, "plugin exited") {
		cause = "it exited before its handshake"
	}
	if line, _, _ := strings.Cut(stderr, "\n"); line != "" {
		cause += fmt.Sprintf(", and said %.200q", line)
	}
	return pb.Setupf("The %s plugin didn't start: %s.", name, cause).
		WithFix("Skep's log has more, and `skep doctor` says where that is.")
}

func describeExit(err error) string {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 128 {
		return fmt.Sprint("signal ", exit.ExitCode()-128)
	} else if err != nil {
		return err.Error()
	}
	return "it exited"
}

// firstWords keeps the start of a process's stderr, where the cause of a failed start is.
type firstWords struct {
	mu   sync.Mutex
	text []byte
}

func (w *firstWords) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, p[:min(len(p), 1024-len(w.text))]...)
	return len(p), nil
}

func (w *firstWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return string(w.text)
}

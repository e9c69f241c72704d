package plugin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Timing is how patient a supervisor is. A zero field takes its default.
type Timing struct {
	// Handshake is how long a plugin has to start.
	Handshake time.Duration
	// Idle is how long a process lives with no user and no job.
	Idle time.Duration
	// Backoff is the wait after a second crash in a row. It doubles with each
	// further one, six times at most. The first restart is at once.
	Backoff time.Duration
	// Strategy is how long one has for a proposal, and Hook for an outcome, not counting their waits for the host.
	Strategy, Hook time.Duration
}

// A Supervisor owns every plugin process of one host.
type Supervisor struct {
	state  string
	log    hclog.Logger
	timing Timing

	ctx       context.Context // ends every process
	close     context.CancelFunc
	processes sync.WaitGroup

	mu        sync.Mutex // also guards each instance
	instances map[instanceKey]*Instance
	logs      map[logKey]*recentLog
}

type instanceKey struct{ plugin, owner string }

var errClosed = errors.New("the host is closing")

// NewSupervisor returns a supervisor that keeps its instances' files in the folder state.
func NewSupervisor(state string, log hclog.Logger, timing Timing) *Supervisor {
	s := &Supervisor{state: state, log: log, instances: map[instanceKey]*Instance{}, logs: map[logKey]*recentLog{}, timing: Timing{
		Handshake: cmp.Or(timing.Handshake, 15*time.Second),
		Idle:      cmp.Or(timing.Idle, 10*time.Minute),
		Backoff:   cmp.Or(timing.Backoff, 200*time.Millisecond),
		Strategy:  cmp.Or(timing.Strategy, sdk.StrategyTime),
		Hook:      cmp.Or(timing.Hook, sdk.HookTime),
	}}
	s.ctx, s.close = context.WithCancel(context.Background())
	return s
}

// Close ends every process, and waits until they are gone.
func (s *Supervisor) Close() {
	s.mu.Lock()
	s.close()
	s.mu.Unlock()
	s.processes.Wait()
}

// A Spec says which instance of a plugin is wanted.
type Spec struct {
	Plugin *Plugin
	// Owner tells a plugin's instances apart: a session for tools, an endpoint for a provider.
	Owner string
	// Project and Session say whom it serves, for the user to see. Empty means any.
	Project, Session string
	// Confine is asked before each launch.
	Confine func(context.Context) (Confinement, error)
	// State, Caches and Network are as in [sandbox.Spec]. With no State, it lasts as long as the host.
	State, Caches string
	Network       sandbox.Network
	// Gateway, if set, answers on the instance's gateway socket.
	Gateway http.Handler
	// Restarted, if set, is told that the user has had the process replaced.
	Restarted func(endedJobs bool)
}

// A Confinement is what a process is held to, and by what.
type Confinement struct {
	Runner      sandbox.Runner
	Permissions policy.Permissions
}

// An Instance is a plugin at work for one owner. Its process comes and goes.
type Instance struct {
	supervisor *Supervisor
	spec       Spec
	state      string
	id         int
	log        *recentLog

	process  *process
	users    int
	idle     *time.Timer
	released time.Time
	crashes  int // in a row, with no finished call between
}

// Use returns the instance, which is not idle until it is released. It starts
// the process without waiting for it, so that several can start together.
func (s *Supervisor) Use(spec Spec) *Instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := instanceKey{spec.Plugin.Dir, spec.Owner}
	i := s.instances[key]
	if i == nil {
		i = &Instance{supervisor: s, spec: spec, state: cmp.Or(spec.State, filepath.Join(s.state, strconv.Itoa(len(s.instances))))}
		s.instances[key] = i
		i.id, i.log = len(s.instances), s.recentLog(spec)
	}
	if i.users++; i.idle != nil {
		i.idle.Stop()
	}
	i.current()
	return i
}

// Release ends one [Supervisor.Use].
func (i *Instance) Release() {
	s := i.supervisor
	s.mu.Lock()
	defer s.mu.Unlock()
	if i.users--; i.users > 0 {
		return
	}
	i.idle, i.released = time.AfterFunc(s.timing.Idle, i.stopIfIdle), time.Now()
	idle := slices.DeleteFunc(slices.Collect(maps.Values(s.instances)), func(i *Instance) bool { return i.users > 0 || i.process == nil })
	slices.SortFunc(idle, func(a, b *Instance) int { return b.released.Compare(a.released) })
	for _, old := range idle[min(len(idle), maxIdle):] {
		old.idle.Reset(0)
	}
}

// maxIdle is how many processes wait for their next run. Past that, the oldest stop early.
const maxIdle = 12

var errIdle = &pb.Error{Message: "It was idle."}

func (i *Instance) stopIfIdle() {
	s := i.supervisor
	running := i.Running()
	busy := running != nil && running.Busy()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case i.users > 0 || i.process == nil:
	case busy:
		i.idle.Reset(s.timing.Idle)
	default:
		i.process.stopFor(errIdle)
		i.process = nil
	}
}

// Running returns the instance's process, or nil if none has started.
func (i *Instance) Running() sandbox.Process {
	i.supervisor.mu.Lock()
	defer i.supervisor.mu.Unlock()
	if p := i.running(); p != nil {
		return p.confined
	}
	return nil
}

// running needs the mutex.
func (i *Instance) running() *process {
	if i.process != nil && isClosed(i.process.started) && !i.process.ended() {
		return i.process
	}
	return nil
}

// ErrReplaced is the error of a call whose process the host ended.
var ErrReplaced = &pb.Error{Message: "The sandbox was ended during this call."}

// Stop ends the process, if there is one, and waits until it is gone. The next call starts another.
func (i *Instance) Stop() { i.end(ErrReplaced) }

func (i *Instance) end(cause *pb.Error) {
	i.supervisor.mu.Lock()
	p := i.process
	i.process = nil
	i.supervisor.mu.Unlock()
	if p != nil {
		p.stopFor(cause)
		<-p.done
	}
}

// Update holds the process, if there is one, to the permissions. If it has to
// end the process for that, it reports whether jobs ended with it.
func (i *Instance) Update(ctx context.Context, permissions policy.Permissions) (endedJobs bool) {
	i.supervisor.mu.Lock()
	p := i.process
	i.supervisor.mu.Unlock()
	if p == nil {
		return false
	}
	select {
	case <-p.done:
		if !isClosed(p.started) {
			i.Stop() // What kept it from starting may have changed, so this is no crash to wait out.
		}
		return false
	case <-ctx.Done():
		i.Stop() // It may be starting with older permissions.
		return false
	case <-p.started:
	}
	if !p.confined.Update(permissions) {
		endedJobs = p.confined.Busy()
		i.Stop()
	}
	return endedJobs
}

// current returns the instance's process, starting one if need be. It needs the mutex.
func (i *Instance) current() *process {
	s := i.supervisor
	var delay time.Duration
	if old := i.process; old != nil {
		if !old.ended() {
			return old
		}
		if i.crashes++; i.crashes > 1 {
			delay = s.timing.Backoff<<min(i.crashes-2, 6) - time.Since(old.endedAt)
		}
	}
	if s.ctx.Err() != nil {
		return nil
	}
	p := newProcess(s.ctx)
	s.processes.Go(func() { p.run(i, delay) })
	i.process = p
	return p
}

// ready waits for a process that can take calls.
func (i *Instance) ready(ctx context.Context) (*process, error) {
	i.supervisor.mu.Lock()
	p := i.current()
	i.supervisor.mu.Unlock()
	if p == nil {
		return nil, errClosed
	}
	select {
	case <-p.started:
		return p, nil
	case <-p.done:
		return nil, p.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Ping waits until the instance can take calls.
func (i *Instance) Ping(ctx context.Context) error {
	_, err := i.ready(ctx)
	return err
}

// Conn waits until the instance can take calls, and returns the connection to that one process.
func (i *Instance) Conn(ctx context.Context) (*grpc.ClientConn, error) {
	p, err := i.ready(ctx)
	if err != nil {
		return nil, err
	}
	return p.conn, nil
}

// succeeded notes a finished call.
func (i *Instance) succeeded() {
	i.supervisor.mu.Lock()
	defer i.supervisor.mu.Unlock()
	i.crashes = 0
}

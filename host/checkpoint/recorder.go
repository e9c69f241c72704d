// Package checkpoint records what each call does to a project's files, and takes turns back.
//
// The project's watch says where something was written, and only then is the workspace plugin
// asked what changed. The answer goes in the call's result, so the log says who changed what.
package checkpoint

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Project is what a recorder needs of an open project.
type Project struct {
	// Context ends when the project closes, which waits for what Go has started.
	Context context.Context
	Go      func(func())
	// Folder has the copies, and Calls is a file that no plugin can reach. Hosts share both, but not Scratch.
	Folder, Calls, Scratch string
	// Private are Skep's own folders.
	Private []string
	// Written is the watch's.
	Written func(context.Context) (*policy.Project, []string, error)
	// Use returns the workspace plugin, and Confine what it is held to.
	Use     func() *plugin.Instance
	Confine func(context.Context) (plugin.Confinement, error)
}

// A Recorder follows one project's files for all the sessions of a host.
type Recorder struct {
	project Project
	// turn is a lock for the rest, which a stopped call needn't wait for.
	turn chan struct{}
	// reviews counts those under way. They work without the turn, and keep the workspace awake.
	reviews atomic.Int32

	open   []*Call
	limits settings.Checkpoints
	facts  *policy.Project
	terms  *pb.CheckpointTerms
	// known says that there is a look to compare with, and written is what it doesn't cover.
	known   bool
	written [][]byte

	// workspace is nil while it rests. Its process made the last look, and is held to the facts in held.
	workspace *plugin.Instance
	process   sandbox.Process
	held      *policy.Project
	untended  bool
	restAt    time.Time

	failures int // in a row
	failure  error
	failedAt time.Time
}

// NewRecorder returns a recorder, which does nothing until it is needed.
func NewRecorder(p Project) *Recorder { return &Recorder{project: p, turn: make(chan struct{}, 1)} }

// with gives do the recorder to itself.
func (r *Recorder) with(ctx context.Context, do func() error) error {
	select {
	case r.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-r.turn }()
	return do()
}

// headStart is what a run's first request gets before the project is scanned.
const headStart = 100 * time.Millisecond

// Warm has the project scanned while the model thinks, so that the first call needn't wait.
func (r *Recorder) Warm(limits settings.Checkpoints) (cancel func()) {
	ctx, unneeded := r.project.Context, make(chan struct{})
	r.project.Go(func() {
		select {
		case <-time.After(headStart):
			_ = r.with(ctx, func() error { return r.look(ctx, limits) }) // A call meets the same failure, and reports it.
		case <-unneeded:
		case <-ctx.Done():
		}
	})
	return sync.OnceFunc(func() { close(unneeded) })
}

// retryAfter keeps a workspace that fails again and again from holding up every call.
const retryAfter = time.Minute

var errRestarted = errors.New("the workspace plugin started afresh during it")

// look tells each open call what has changed since the last look. If nothing was written, it leaves the workspace be.
func (r *Recorder) look(ctx context.Context, limits settings.Checkpoints) (err error) {
	var resp *pb.LookResponse
	if err = r.failure; r.failures < 2 || time.Since(r.failedAt) > retryAfter {
		if resp, err = r.compare(ctx, limits); err == nil {
			r.failures = 0
		} else if ctx.Err() == nil {
			r.failures, r.failure, r.failedAt = r.failures+1, err, time.Now()
		}
	}
	for _, c := range r.open {
		if c.add(resp.GetChanges()); err != nil {
			c.missing = err
		} else if resp.GetFirst() {
			c.missing = errRestarted
		}
	}
	return err
}

func (r *Recorder) compare(ctx context.Context, limits settings.Checkpoints) (*pb.LookResponse, error) {
	asOf := time.Now()
	if err := r.refresh(ctx, limits); err != nil {
		return nil, err
	}
	if r.known && r.written == nil && (r.workspace == nil || r.process == r.workspace.Running()) {
		return nil, nil
	}
	workspace, err := r.wake(ctx)
	if err != nil {
		return nil, err
	}
	resp, err := workspace.Look(ctx, &pb.LookRequest{Terms: r.terms, Paths: r.written, Afresh: !r.known, AsOf: timestamppb.New(asOf)})
	r.known, r.written, r.process, r.untended = err == nil, nil, r.workspace.Running(), resp.GetUntended()
	if resp.GetFirst() {
		r.restAt = time.Now() // The session may never change a file.
	}
	return resp, err
}

// refresh takes in what the watch has seen.
func (r *Recorder) refresh(ctx context.Context, limits settings.Checkpoints) error {
	facts, written, err := r.project.Written(ctx)
	for _, path := range written {
		r.written = append(r.written, []byte(path))
	}
	if err != nil || facts == r.facts && limits == r.limits {
		return err
	}
	r.known = r.known && limits == r.limits
	r.facts, r.limits, r.terms = facts, limits, &pb.CheckpointTerms{
		Folder: r.project.Folder, Scratch: r.project.Scratch, Copy: limits.Enabled,
		MaxFileBytes: uint64(limits.MaxFileMB) << 20, MaxBytes: uint64(limits.MaxMB) << 20, KeepDays: uint32(limits.KeepDays),
		Private: within(facts.Root, slices.Concat(facts.Private, r.project.Private)), Protected: within(facts.Root, facts.Protected),
	}
	return nil
}

// within returns those of the paths that lie below root, relative to it.
func within(root string, paths []string) (relative [][]byte) {
	for _, path := range paths {
		if path != root && policy.Within(path, root) {
			relative = append(relative, []byte(path[len(root)+1:]))
		}
	}
	return relative
}

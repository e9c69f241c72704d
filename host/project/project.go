// Package project knows an open project's git layout and private files, and guards what mounts can't.
//
// A tree notes where repositories and .env files lie. When one of them changes, a survey reads
// what git would run, and each difference from the last survey is judged: the user's own is
// protected from then on, a command's is watched if it is harmless and set aside if it is not.
package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host/policy"
)

// Options say which project to watch, and how to reach its sandboxes. All paths are real.
type Options struct {
	Root, Home string
	// Private are Skep's own folders, and Installed its programs.
	Private, Installed []string
	// State is Skep's folder for this project. Hosts that run at once share it.
	State string
	// Mounts says that the runner holds Protected paths. Without it, changes to them are undone.
	Mounts bool

	// Confined runs a command in a read-only sandbox that shows p.
	// Like Active and Granted, it is called from within Facts and Check, and must not call them.
	Confined func(ctx context.Context, p policy.Project, dir, stdin string, argv ...string) (stdout string, exit int, err error)
	// Active reports whether a confined process that can write here may have run since the last Check.
	Active func() bool
	// Granted, if set, reports whether the user lets commands write to a Protected path.
	Granted func(path string) bool

	// Changed says that there are new facts.
	Changed func()
	// Trapped returns once the sandboxes are dead. The trap is then set aside.
	Trapped func(Trap)
	Log     hclog.Logger
}

// A Watch keeps the facts of one project current.
type Watch struct {
	opts    Options
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	ready   chan struct{} // closed after the first scan
	news    chan struct{} // there are new facts or traps
	dealing sync.Mutex    // held from stopping the sandboxes until their traps are gone

	git    git
	layout layout

	mu      sync.Mutex
	tree    *tree
	private privacy
	survey  *survey           // the latest
	known   map[string]*entry // what has been accepted
	caught  map[string]string // why each trap that is still in place is one
	dealt   []Trap
	waiting bool // something can only be judged once the call is over
	suspect bool // a command may have written what a failed survey missed
	facts   *policy.Project
	stamps  map[string]stamp // of the Protected and Private paths
	err     error
}

// Open starts to watch a project, and returns at once.
func Open(o Options) *Watch {
	w := &Watch{
		opts: o, ready: make(chan struct{}), news: make(chan struct{}, 1),
		known: map[string]*entry{}, caught: map[string]string{},
	}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	w.running.Go(w.run)
	return w
}

// Facts returns the project as it is now. The pointer is the same until a fact or a guarded file changes.
func (w *Watch) Facts(ctx context.Context) (*policy.Project, error) {
	select {
	case <-w.ready:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.look(false)
	if err := errors.Join(w.ctx.Err(), w.err); err != nil {
		return nil, fmt.Errorf("can't guard %s: %w", w.opts.Root, err)
	}
	return w.facts, nil
}

// Check looks at all that was written before it, and returns the traps dealt with since the last Check.
// It does so after a cancelled call too, which can leave a trap like any other.
func (w *Watch) Check(context.Context) []Trap {
	<-w.ready
	w.locked(func() { w.look(true) })
	w.deal()
	w.mu.Lock()
	defer w.mu.Unlock()
	dealt := w.dealt
	w.dealt = nil
	return dealt
}

// Close ends the watch, and waits for any callback to return.
func (w *Watch) Close() {
	w.cancel()
	<-w.ready
	w.locked(w.tree.notifier.close)
	w.running.Wait()
}

func (w *Watch) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *Watch) run() {
	if err := os.MkdirAll(w.opts.State, 0o700); err != nil {
		w.opts.Log.Warn("can't make the project's state folder", "error", err)
	}
	w.git = findGit(w.ctx, w.opts)
	w.layout = findLayout(w.opts, w.git)
	w.tree = newTree(w.ctx, w.layout, newNotifier(w.opts.Log))
	w.examine(false)
	first := w.facts
	close(w.ready)
	w.running.Go(func() { w.announce(first) })

	for w.tree.notifier.wait() {
		start := time.Now()
		w.locked(func() { w.look(false) })
		w.deal()
		// The pause gathers a build's events into batches, and leaves it the processor.
		time.Sleep(5*time.Millisecond + min(time.Since(start), 100*time.Millisecond))
	}
}

// announce makes the callbacks for what Facts finds, whose caller may hold the locks that they need.
func (w *Watch) announce(told *policy.Project) {
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-w.news:
		}
		w.deal()
		last := told
		w.locked(func() { told = w.facts })
		if told != last {
			w.opts.Changed()
		}
	}
}

// look brings the facts up to date. When nothing has happened, it costs one system call.
func (w *Watch) look(afterCall bool) {
	if w.ctx.Err() == nil && (w.tree.update(afterCall) || w.survey.unsure || w.err != nil || afterCall && w.waiting) {
		w.examine(afterCall)
	}
}

// maxRounds is more than the depth to which git follows includes.
const maxRounds = 16

func (w *Watch) examine(afterCall bool) {
	first, before := w.survey == nil, w.facts
	// A survey follows only accepted links and settings, so accepting one calls for another round.
	for round, again := 1, true; again; round++ {
		w.survey = w.newSurvey()
		w.survey.project()
		again = w.judge(first, afterCall)
		if again && round == maxRounds {
			w.survey.unsure, again = true, false
		}
	}
	w.publish()
	w.err = errors.Join(w.tree.err(), w.survey.err)
	if w.err == nil {
		w.suspect = false
	} else if !first && !w.suspect && w.opts.Active() {
		w.suspect = true
		w.caught[w.opts.Root] = fmt.Sprintf("it can't be checked for what git would run: %v", w.err)
	}
	if w.facts != before || len(w.caught) > 0 {
		select {
		case w.news <- struct{}{}:
		default:
		}
	}
}

// publish makes new facts, if they differ from the last.
func (w *Watch) publish() {
	facts := &policy.Project{Root: w.opts.Root, Worktree: w.layout.worktree, Repository: w.layout.repository}
	stamps := map[string]stamp{}
	for _, path := range slices.Sorted(maps.Keys(w.known)) {
		e := w.known[path]
		if e.users && e.mountable() && holder(stamps, path) == "" {
			facts.Protected, stamps[path] = append(facts.Protected, path), e.stamp
			if e.gitWrites {
				facts.Configs = append(facts.Configs, path)
			}
		}
	}
	// The user's settings may include a file of the project's, and so a trap.
	if len(w.caught) > 0 {
		facts.HomeFiles, facts.Hooks = w.facts.HomeFiles, w.facts.Hooks
	} else {
		facts.HomeFiles, facts.Hooks = w.survey.homeFiles()
	}
	private := w.private.files(w.survey, *facts)
	facts.Private = slices.Sorted(maps.Keys(private))
	maps.Copy(stamps, private)
	if !reflect.DeepEqual(facts, w.facts) || !maps.Equal(stamps, w.stamps) {
		w.facts, w.stamps = facts, stamps
	}
}

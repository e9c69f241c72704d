package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skep-agent/skep/host/checkpoint"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

const checkpointsFolder = "checkpoints"

// Recorder returns the project's, which keeps its copies through the plugin p, and the user's limits on them.
func (s *Session) Recorder(p *plugin.Plugin) (*checkpoint.Recorder, settings.Checkpoints) {
	s.mu.Lock()
	limits := s.terms.Checkpoints
	s.mu.Unlock()
	w := s.workspace
	w.recording.Do(func() {
		w.recorder = w.newRecorder(p)
		w.tasks.Go(func() {
			<-w.ctx.Done()
			projects, _ := os.ReadDir(filepath.Dir(w.state))
			for _, project := range projects {
				checkpoint.Sweep(filepath.Join(filepath.Dir(w.state), project.Name(), checkpointsFolder), limits)
			}
		})
	})
	return w.recorder, limits
}

func (w *workspace) recorderFolders() (copies, scratch string) {
	return filepath.Join(w.state, checkpointsFolder), filepath.Join(w.Scratch, filepath.Base(w.state))
}

func (w *workspace) newRecorder(p *plugin.Plugin) *checkpoint.Recorder {
	folder, scratch := w.recorderFolders()
	confine := func(ctx context.Context) (plugin.Confinement, error) {
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.MkdirAll(scratch, 0o700)); err != nil {
			return plugin.Confinement{}, err
		}
		return w.RecorderConfinement(ctx, p)
	}
	spec := plugin.Spec{Plugin: p, Owner: fmt.Sprintf("%p", w), Project: w.project(), Confine: confine}
	return checkpoint.NewRecorder(checkpoint.Project{
		Context: w.ctx, Go: w.tasks.Go, Folder: folder, Scratch: scratch, Calls: filepath.Join(w.state, "calls"), Private: w.place.Private,
		Use: func() *plugin.Instance { return w.Supervisor.Use(spec) }, Confine: confine,
		Written: func(ctx context.Context) (*policy.Project, []string, error) {
			watch, err := w.watch()
			if err != nil {
				return nil, nil, err
			}
			return watch.Written(ctx)
		},
	})
}

// RecorderConfinement returns how the plugin that keeps checkpoints is confined. No grant widens that.
func (w *workspace) RecorderConfinement(ctx context.Context, p *plugin.Plugin) (c plugin.Confinement, err error) {
	native, err := w.Native()
	if err != nil {
		return c, err
	}
	watch, err := w.watch()
	if err != nil {
		return c, err
	}
	folder, scratch := w.recorderFolders()
	request := policy.Request{Asked: p.Permissions, Dir: p.Dir, Checkpoints: []string{folder, scratch}}
	if request.Project, err = watch.Facts(ctx); err != nil {
		return c, err
	}
	if request.Machine, err = machine.Survey(p.Permissions, w.place.Private, w.place.Project); err != nil {
		return c, err
	}
	return plugin.Confinement{Runner: native.Runner, Permissions: policy.Resolve(request)}, nil
}

// AroundQuestions has each of the run's questions put from within around.
func (s *Session) AroundQuestions(around func(ask func())) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ask := s.terms.Ask
	s.terms.Ask = func(ctx context.Context, question *pb.Question) (choice pb.Choice) {
		around(func() { choice = ask(ctx, question) })
		return choice
	}
}

// Warn tells the user something that the model needn't know.
func (s *Session) Warn(text string) { s.Notify(s.id, text) }

package plugin

import (
	"cmp"
	"context"
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Status is what an instance's process is doing.
type Status struct {
	// ID names the instance to [Supervisor.Restart].
	ID              int
	Plugin, Session string
	// Started says that it can take calls, Used that a run has it, and Busy that it has commands or jobs.
	Started, Used, Busy bool
	// Err is why it died or didn't start, if it did.
	Err error
}

// serves reports whether an instance for one project, or for all if that is empty, works in the other.
func serves(own, project string) bool { return own == "" || own == project }

// Statuses lists the instances that serve a project, oldest first. It leaves out those that are stopped.
func (s *Supervisor) Statuses(project string) []Status {
	var statuses []Status
	commanders := map[int]*process{}
	s.mu.Lock()
	for _, i := range s.instances {
		if i.process == nil || !serves(i.spec.Project, project) {
			continue
		}
		status := Status{ID: i.id, Plugin: i.spec.Plugin.Name, Session: i.spec.Session, Started: i.running() != nil, Used: i.users > 0}
		if i.process.ended() {
			status.Err = i.process.err
		}
		if status.Started && i.spec.Plugin.Permissions.Commands {
			commanders[i.id] = i.process
		}
		statuses = append(statuses, status)
	}
	s.mu.Unlock()
	for n, status := range statuses {
		if p := commanders[status.ID]; p != nil {
			statuses[n].Busy = p.confined.Busy() // This asks the sandbox, so it comes after the unlock.
		}
	}
	slices.SortFunc(statuses, func(a, b Status) int { return cmp.Compare(a.ID, b.ID) })
	return statuses
}

// errRestarted counts as a crash, so that a model's reply is asked for again.
var errRestarted = pb.Errorf(pb.ErrorKind_ERROR_KIND_CRASH, "The user restarted the plugin.")

// Restart ends an instance's process, and waits for the next to start. Unless
// endJobs is set, it leaves alone one that has commands or jobs, and reports that.
func (s *Supervisor) Restart(ctx context.Context, id int, endJobs bool) (spared bool, _ error) {
	i := s.live(id)
	if i == nil {
		return false, pb.BadRequestf("That process has stopped.").WithFix("It starts again when it is needed.")
	}
	running := i.Running()
	busy := running != nil && i.spec.Plugin.Permissions.Commands && running.Busy()
	if busy && !endJobs {
		return true, nil
	}
	i.end(errRestarted)
	i.succeeded() // The user has asked, so there is no crash to wait out.
	defer s.Use(i.spec).Release()
	if i.spec.Restarted != nil {
		defer i.spec.Restarted(busy)
	}
	return false, i.Ping(context.WithoutCancel(ctx))
}

// live returns the instance with the id, unless it is stopped.
func (s *Supervisor) live(id int) *Instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, i := range s.instances {
		if i.id == id && i.process != nil {
			return i
		}
	}
	return nil
}

package host_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

// process returns the holder's in a project, or nil if it is stopped.
func (r *rig) process(project, holder string) *apipb.Process {
	list := hosttest.Must(r.API.ListProcesses(r.Context(), &apipb.ListProcessesRequest{Project: project})).GetProcesses()
	if i := slices.IndexFunc(list, func(p *apipb.Process) bool { return p.GetHolder() == holder }); i >= 0 {
		return list[i]
	}
	return nil
}

func (r *rig) awaitState(holder string, state apipb.ProcessState) (p *apipb.Process) {
	r.Helper()
	hosttest.Eventually(r, holder+" is "+state.String(), func() bool {
		p = r.process(r.project, holder)
		return p.GetState() == state
	})
	return p
}

func (r *rig) restart(holder string, confirmed bool) (done bool) {
	req := &apipb.RestartRequest{Id: r.process(r.project, holder).GetId(), Confirmed: confirmed}
	return !hosttest.Must(r.API.Restart(r.Context(), req)).GetUnconfirmed()
}

func TestAProcessShowsItsStateAndItsLogInItsOwnProjectAlone(t *testing.T) {
	r := newRig(t)
	if p := r.process(r.project, "shell"); p != nil {
		t.Fatal("before any run, got", p)
	}
	r.try(bash("true"))
	if p := r.awaitState("shell", apipb.ProcessState_PROCESS_STATE_IDLE); p.GetSession() != r.session {
		t.Error("got", p)
	}
	r.try(bash("kill -9 $PPID; sleep 60"))
	const why = "The shell plugin died (signal 9)."
	if p := r.awaitState("shell", apipb.ProcessState_PROCESS_STATE_CRASHED); p.GetProblem().GetMessage() != why {
		t.Error("got", p)
	}
	log := func(project string) []*apipb.LogLine {
		return hosttest.Must(r.API.ReadLog(r.Context(), &apipb.ReadLogRequest{Project: project, Holder: "shell"})).GetLines()
	}
	if lines := log(r.project); len(lines) != 2 || !strings.HasPrefix(lines[0].GetText(), "Started") || lines[1].GetText() != why {
		t.Error("got", lines)
	}
	other := filepath.Join(r.home, "code", "other")
	hosttest.Write(t, filepath.Join(other, "a.txt"), "")
	if p, lines := r.process(other, "shell"), log(other); p != nil || lines != nil {
		t.Error("another project has", p, lines)
	}
}

func TestARestartStopsJobsOnlyOnceConfirmedAndTellsTheModel(t *testing.T) {
	r := newRig(t)
	r.startJob("sleep 600")
	if r.restart("shell", false) || len(r.jobs()) != 1 {
		t.Fatal("the job was stopped unasked")
	}
	if !r.restart("shell", true) || len(r.jobs()) != 0 {
		t.Fatal("the job lives on")
	}
	if got := r.try(bash("echo up")).GetText(); !strings.HasPrefix(got, "up") || !strings.Contains(got, "The user restarted the sandbox") {
		t.Errorf("the model got %q", got)
	}
}

func TestARestartFailsTheCallUnderWayAndTheRunGoesOn(t *testing.T) {
	r := newRig(t)
	r.model.Script(bash(waitForGo), bash("true"), say("ok"))
	after := r.send("go", 0)
	r.follow(after, isWaiting)
	r.restart("shell", true)
	r.want(r.follow(after, isEnd), "user:go model: error model: result model:ok DONE")
}

func TestARestartOfTheProviderHasTheReplyAskedForAgain(t *testing.T) {
	r := newRig(t)
	r.model.Script(scripted.Reply{Text: "Half", Hang: true}, say("ok"))
	after := r.send("go", 0)
	r.follow(after, func(e *pb.Event) bool { return e.GetDelta() != nil })
	r.restart("openai", false)
	if got := outline(r.follow(after, isEnd)); !strings.HasSuffix(got, "model:ok DONE") {
		t.Error("got", got)
	}
}

func TestARestartedProcessLosesWhatIsRevokedInTheSameRun(t *testing.T) {
	r := newRig(t)
	canary := filepath.Join(r.home, "notes.txt")
	hosttest.Write(t, canary, "the canary sings")
	r.model.Script(call("read", map[string]any{"path": "a.txt"}), bash(waitForGo), call("read", map[string]any{"path": canary}), say("ok"))
	after := r.send("go", 0)
	r.follow(after, isWaiting)
	permission := &pb.Permission{Kind: pb.PermissionKind_PERMISSION_KIND_READ, Target: canary}
	hosttest.Must(r.API.Allow(r.Context(), &apipb.AllowRequest{Project: r.project, Permission: permission}))
	r.restart("files", false)
	hosttest.Must(r.API.Revoke(r.Context(), &apipb.RevokeRequest{Project: r.project, Permission: permission}))
	r.write("go", "")
	for _, event := range r.follow(after, isEnd) {
		if text := event.GetNode().GetMessage().Result().GetText(); strings.Contains(text, "sings") {
			t.Error("the model got", text)
		}
	}
}

package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/skep-agent/skep/host"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

func TestMain(m *testing.M) {
	hosttest.Isolate()
	goleak.VerifyTestMain(m)
}

const apiKey = "sk-canary-api-key"

// A rig is a user with a home folder, a project and a scripted model, and one host of theirs.
type rig struct {
	*testing.T
	*host.Host
	model         *scripted.Server
	home, project string
	session       string
	runner        sandbox.Runner
}

func newRig(t *testing.T) *rig { return newRigWith(t, nil) }

func newRigWith(t *testing.T, runner sandbox.Runner) *rig {
	home := hosttest.Must(filepath.EvalSymlinks(hosttest.Must(os.MkdirTemp("", "home"))))
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	r := &rig{T: t, runner: runner, model: &scripted.Server{Key: apiKey}, home: home, project: filepath.Join(home, "code", "project")}
	server := httptest.NewServer(r.model)
	t.Cleanup(server.Close)
	t.Setenv("HOME", home)
	t.Setenv("SKEP_HOME", filepath.Join(home, ".skep"))
	t.Setenv("TEST_API_KEY", apiKey)
	hosttest.Write(t, filepath.Join(home, ".skep", "models.json"), fmt.Sprintf(
		`{"providers": {"local": {"api": "openai-completions", "baseUrl": "%s/v1", "apiKey": "$TEST_API_KEY", "models": [{"id": "m"}]}}}`, server.URL))
	r.write("a.txt", "some text\n")
	return r.another()
}

// another returns the same user with a new host.
func (r *rig) another() *rig {
	other := *r
	other.Host = hosttest.Must(host.Open(host.Options{Install: hosttest.Install(r), Runner: r.runner}))
	r.Cleanup(func() {
		if err := other.Close(); err != nil {
			r.Error(err)
		}
	})
	return &other
}

func (r *rig) write(name, content string) { hosttest.Write(r, filepath.Join(r.project, name), content) }

func call(tool string, args map[string]any) scripted.Reply {
	return scripted.Reply{Calls: []scripted.Call{{Name: tool, Args: hosttest.Must(json.Marshal(args))}}}
}

func bash(command string) scripted.Reply { return call("bash", map[string]any{"command": command}) }
func say(text string) scripted.Reply     { return scripted.Reply{Text: text} }

// waitForGo is a command that runs until the test writes the file "go".
const waitForGo = "echo waiting; until [ -e go ]; do sleep 0.01; done"

func (r *rig) send(text string, delivery pb.Delivery) (after uint32) {
	sent := hosttest.Must(r.API.Send(r.Context(), &apipb.SendRequest{Session: r.session, Project: r.project, Text: text, Delivery: delivery}))
	r.session = sent.GetSession()
	return sent.GetAfter()
}

// follow returns the session's events up to the first for which last holds.
func (r *rig) follow(after uint32, last func(*pb.Event) bool) (events []*pb.Event) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Minute)
	defer cancel()
	found := errors.New("found")
	err := r.API.Follow(ctx, &apipb.WatchRequest{Session: r.session, After: after}, func(resp *apipb.WatchResponse) error {
		for _, event := range resp.GetEvents() {
			if events = append(events, event); last(event) {
				return found
			}
		}
		return nil
	})
	if !errors.Is(err, found) {
		r.Fatalf("%v, after %s", err, outline(events))
	}
	return events
}

func isEnd(e *pb.Event) bool     { return e.GetNode().GetRunEnd() != nil }
func isWaiting(e *pb.Event) bool { return strings.Contains(e.GetToolOutput().GetText(), "waiting") }

// run sends a message, and returns the events of a run in which the model gives these replies.
func (r *rig) run(replies ...scripted.Reply) []*pb.Event {
	r.Helper()
	r.model.Script(replies...)
	return r.follow(r.send("go", 0), isEnd)
}

// try has the model make one call, and returns its result.
func (r *rig) try(reply scripted.Reply) *pb.ToolResult {
	r.Helper()
	events := r.run(reply, say("ok"))
	for _, event := range events {
		if result := event.GetNode().GetMessage().Result(); result != nil {
			return result
		}
	}
	r.Fatal("no result in", outline(events))
	return nil
}

// outline has a few words for each node that tells the story of a run.
func outline(events []*pb.Event) string {
	var words []string
	for _, event := range events {
		switch node, m := event.GetNode(), event.GetNode().GetMessage(); {
		case m.GetRole() == pb.Role_ROLE_USER:
			words = append(words, "user:"+m.Text())
		case m.Result() != nil:
			words = append(words, map[bool]string{false: "result", true: "error"}[m.Result().GetIsError()])
		case m != nil:
			words = append(words, "model:"+m.Text())
		case node.GetQueued() != nil:
			words = append(words, "queued:"+node.GetQueued().GetText())
		case isEnd(event):
			words = append(words, strings.TrimPrefix(node.GetRunEnd().GetState().String(), "RUN_STATE_")+node.GetRunEnd().GetError().GetMessage())
		}
	}
	return strings.Join(words, " ")
}

func (r *rig) want(events []*pb.Event, want string) {
	r.Helper()
	if got := outline(events); got != want {
		r.Fatalf("got  %s\nwant %s", got, want)
	}
}

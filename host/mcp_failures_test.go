package host_test

import (
	"cmp"
	"net/http"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
)

func TestACallThatIsRefusedForItsOwnSakeIsSentOnce(t *testing.T) {
	r := newRig(t)
	s := newRemoteServer(r)
	r.serve(object{"url": s.URL + "/mcp"})
	s.intercept(func(w http.ResponseWriter, _ *http.Request, body string) (called bool) {
		if called = strings.Contains(body, `"tools/call"`); called {
			http.Error(w, "Invalid session ID: no debug session is active", http.StatusBadRequest)
		}
		return called
	})
	if r.gives(served("echo"), true, "no debug session is active"); s.count(`"tools/call"`) != 1 {
		t.Error("the call was sent", s.count(`"tools/call"`), "times")
	}
}

func TestAWrongURLIsCalledThat(t *testing.T) {
	r := newRig(t)
	s := newRemoteServer(r)
	s.intercept(func(w http.ResponseWriter, req *http.Request, _ string) bool {
		http.NotFound(w, req)
		return true
	})
	for _, transport := range []string{"", "http", "sse"} {
		r.configure(object{"s": object{"url": s.URL + "/wrong", "type": transport}})
		r.contains(r.checkServer("s").GetError().Advice(), "this may not be its URL", `Check the "url" in its entry`)
	}
}

func TestACallThatASwitchEndsSaysSo(t *testing.T) {
	r := newRig(t)
	r.serve(r.stdioEntry())
	r.model.Script(served("wait", "seconds", 600), say("ok"))
	var result *pb.ToolResult
	r.follow(r.send("go", 0), func(e *pb.Event) bool {
		if isWaiting(e) {
			hosttest.Must(r.another().API.SwitchMcp(t.Context(), &apipb.SwitchMcpRequest{Project: r.project, Name: "s"}))
		}
		result = cmp.Or(e.GetNode().GetMessage().Result(), result)
		return isEnd(e)
	})
	r.contains(result.GetText(), "is switched off in this project", "may have been carried out")
}

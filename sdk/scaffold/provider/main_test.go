package main

import (
	"net/http"
	"slices"
	"testing"

	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/plugintest"
	"github.com/skep-agent/skep/sdk/scripted"
)

func TestConforms(t *testing.T) { plugintest.Serve(t, plugin).Check() }

func TestReadsTextAndACall(t *testing.T) {
	model := new(scripted.Server)
	model.Script(scripted.Reply{Expect: "What is here?", Text: "Let me look.", Calls: []scripted.Call{{Name: "ls", Args: []byte(`{"path":"."}`)}}})
	p := plugintest.Serve(t, plugin)
	p.SetServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = "/v1" + r.URL.Path // The end of its base URL.
		model.ServeHTTP(w, r)
	}))

	prompt := &pb.Prompt{System: "Be brief.", Tools: []*pb.ToolSpec{{Name: "ls", Parameters: `{"type":"object"}`}}}
	reply, finish := p.Generate("m", prompt, pb.UserMessage("What is here?"))
	calls := slices.Collect(reply.Calls())
	if finish.GetError() != nil || reply.Text() != "Let me look." || len(calls) != 1 || calls[0].GetArguments() != `{"path":"."}` {
		t.Errorf("got %v, which ended with %v", reply, finish)
	}
}

package main

import (
	"strings"
	"testing"

	"github.com/skep-agent/skep/sdk/conformance"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/plugintest"
)

func TestConforms(t *testing.T) { plugintest.Serve(t, plugin).Check() }

func TestTheModelReadsWhatWasSaidAndNoOutput(t *testing.T) {
	p := plugintest.Serve(t, plugin)
	var question string
	p.Answer = func(call *pb.HostCall) *pb.HostReply {
		question = call.GetModel().GetText()
		return &pb.HostReply{Text: "The note."}
	}
	task := conformance.Task(pb.Occasion_OCCASION_THRESHOLD)
	task.Summary = "An earlier note."
	if got := p.Compact(task); got.GetSummary() != "The note." || got.GetCut() != task.GetTail() {
		t.Errorf("got %v", got)
	}
	for text, want := range map[string]bool{"An earlier note.": true, "What does part0.go do?": true, "func step0": false, "part11.go": false} {
		if strings.Contains(question, text) != want {
			t.Errorf("the question has %q: %v, want %v", text, !want, want)
		}
	}
}

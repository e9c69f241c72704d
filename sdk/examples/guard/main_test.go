package main

import (
	"strings"
	"testing"

	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/plugintest"
)

func TestConforms(t *testing.T) { plugintest.Serve(t, plugin).Check() }

func TestAYesHoldsUntilItIsForgotten(t *testing.T) {
	p := plugintest.Serve(t, plugin)
	blocked := func() bool { return p.BeforeCall("bash", `{"command": "git reset --hard"}`).GetRefusal() != "" }
	if !blocked() {
		t.Error("it ran after a no")
	}
	p.Answer = func(*pb.HostCall) *pb.HostReply { return &pb.HostReply{Accepted: true} }
	if blocked() {
		t.Error("it was blocked after a yes")
	}
	if p.Answer = nil; blocked() {
		t.Error("the yes wasn't remembered")
	}
	if p.Slash("careful", ""); !blocked() {
		t.Error("the yes wasn't forgotten")
	}
}

func TestAForcedPushTakesALease(t *testing.T) {
	p := plugintest.Serve(t, plugin)
	for arguments, want := range map[string]string{
		`{"command":"git push -f origin","timeout":5}`: `{"command":"git push --force-with-lease origin","timeout":5}`,
		`{"command":"git push --force-with-lease"}`:    "",
		`{"command":"git push; rm -f out"}`:            "",
	} {
		if got := p.BeforeCall("bash", arguments).GetText(); got != want {
			t.Errorf("%s became %q, want %q", arguments, got, want)
		}
	}
}

func TestATokenIsHidden(t *testing.T) {
	finished := &pb.FinishedCall{Result: &pb.ToolResult{Text: "TOKEN=ghp_" + strings.Repeat("x", 36)}}
	got := plugintest.Serve(t, plugin).Hook(&pb.Hook{Kind: &pb.Hook_ToolResult{ToolResult: finished}})
	if got.GetText() != "TOKEN=[a token]" {
		t.Errorf("got %v", got)
	}
}

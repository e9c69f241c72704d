package main

import (
	"testing"

	"github.com/skep-agent/skep/sdk/plugintest"
)

func TestConforms(t *testing.T) { plugintest.Serve(t, plugin).Check() }

func TestBlocksOnlyACommitThatSkipsHooks(t *testing.T) {
	p := plugintest.Serve(t, plugin)
	if got := p.BeforeCall("bash", `{"command": "git commit --no-verify"}`); got.GetRefusal() == "" {
		t.Error("a commit that skips the hooks was let through")
	}
	if got := p.BeforeCall("bash", `{"command": "git commit"}`); got.GetRefusal() != "" {
		t.Errorf("a plain commit was blocked: %s", got.GetRefusal())
	}
}

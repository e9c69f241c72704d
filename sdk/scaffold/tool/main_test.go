package main

import (
	"os"
	"testing"

	"github.com/skep-agent/skep/sdk/plugintest"
)

func TestConforms(t *testing.T) { plugintest.Serve(t, plugin).Check() }

func TestCountsAFile(t *testing.T) {
	p := plugintest.Serve(t, plugin)
	if err := os.WriteFile("notes.txt", []byte("one two\nthree\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if got := p.Call("starter", `{"path": "notes.txt"}`); got.GetText() != "lines: 2, words: 3" {
		t.Errorf("got %v", got)
	}
	if got := p.Call("starter", `{"path": "missing.txt"}`); !got.GetIsError() {
		t.Errorf("got %v, want an error", got)
	}
}

package main

import (
	"slices"
	"testing"

	"github.com/skep-agent/skep/sdk/conformance"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/plugintest"
)

func TestConforms(t *testing.T) { plugintest.Serve(t, plugin).Check() }

func TestMasksOldResultsButErrors(t *testing.T) {
	task := conformance.Task(pb.Occasion_OCCASION_THRESHOLD)
	failed, succeeded := task.GetEntries()[2], task.GetEntries()[6]
	failed.GetMessage().Result().IsError = true
	masked := plugintest.Serve(t, plugin).Compact(task).GetMask()
	if slices.Contains(masked, failed.GetNode()) || !slices.Contains(masked, succeeded.GetNode()) {
		t.Errorf("it masks %v, want node %d and not %d", masked, succeeded.GetNode(), failed.GetNode())
	}
}

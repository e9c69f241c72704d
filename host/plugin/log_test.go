package plugin_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/plugin"
)

func TestTheLogKeepsOnlyTheLatestLinesOfAFlood(t *testing.T) {
	r := newRig(t, plugin.Timing{}, "{ seq 5000; head -c 300000 /dev/zero | tr '\\0' x; echo; echo last; } >&2")
	hosttest.Must(r.bash("true"))
	var lines []plugin.Line
	hosttest.Eventually(t, "the last line is in", func() bool {
		lines = r.Recent("trial", "")
		return slices.ContainsFunc(lines, func(l plugin.Line) bool { return l.Text == "last" && l.Printed })
	})
	long := slices.IndexFunc(lines, func(l plugin.Line) bool { return strings.HasPrefix(l.Text, "x") })
	if len(lines) != 200 || long < 0 || len(lines[long].Text) != 1000 {
		t.Errorf("got %d lines, with the long one at %d", len(lines), long)
	}
}

func TestAPluginThatDidNotStartSaysWhyAndCanBeRestartedWithoutTheWait(t *testing.T) {
	r := newRig(t, plugin.Timing{Backoff: time.Hour}, "echo no config >&2; exit 1")
	instance := r.Use(r.spec)
	hosttest.Eventually(t, "it fails", func() bool { return r.Statuses("")[0].Err != nil })
	instance.Release()
	status := r.Statuses("")[0]
	if !strings.Contains(status.Err.Error(), "no config") {
		t.Fatal("got", status)
	}
	if _, err := r.Restart(t.Context(), status.ID, false); err == nil {
		t.Error("the restart hid that it failed again")
	}
	r.script("")
	hosttest.Must(r.Restart(t.Context(), status.ID, false))
	if status := r.Statuses("")[0]; !status.Started || status.Used || status.Err != nil {
		t.Error("got", status)
	}
}

//go:build projects

package projects

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skep-agent/skep/sdk/scripted"
)

// BenchmarkWarmBuild edits a file and builds, inside and outside in turn. The time inside
// is the whole step as the model sees it, from its reply to the next request.
func BenchmarkWarmBuild(b *testing.B) {
	for _, c := range []struct {
		name          string
		user          func(testing.TB) (*user, *registry)
		setUp, script string
	}{
		{"empty", uvUser, "true", "true"}, // What any step costs.
		{"go", goUser, "go mod tidy", `echo "package main; const version = $RANDOM$RANDOM.0" >version.go; make build`},
		{"pnpm", func(t testing.TB) (*user, *registry) { return pnpmUser(t, "10") }, "pnpm install", "echo // >>packages/lib/index.js; " + pnpmWork},
		{"uv", uvUser, "uv sync", "echo >>test_app.py; " + uvWork},
		{"rust", rustUser, "cargo fetch", "echo // >>src/lib.rs; cargo test"},
	} {
		b.Run(c.name, func(b *testing.B) {
			u, _ := c.user(b)
			u.outside(c.setUp)
			inside, outside := u.compare(c.script, b.N)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(inside.Seconds()*1000, "ms-inside")
			b.ReportMetric(outside.Seconds()*1000, "ms-outside")
			b.ReportMetric(float64(inside)/float64(outside), "inside/outside")
		})
	}
}

// compare returns the medians of the rounds, after one more that warms both sides.
func (u *user) compare(script string, rounds int) (inside, outside time.Duration) {
	var insides, outsides []time.Duration
	u.model.Before = func(int) {
		start := time.Now()
		u.outside(script)
		outsides = append(outsides, time.Since(start))
	}
	u.model.Script(append(slices.Repeat([]scripted.Reply{bash(script)}, rounds+1), scripted.Reply{Text: "done"})...)
	u.skep("run", "go")
	exchanges := u.model.Exchanges()
	for i, next := range exchanges[1:] {
		if result := lastMessage(next); !strings.Contains(result, succeeded) {
			u.Fatal(result)
		}
		insides = append(insides, next.Arrived.Sub(exchanges[i].Answered))
	}
	return median(insides[1:]), median(outsides[1 : rounds+1])
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

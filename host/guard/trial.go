package guard

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/conformance"
	"github.com/skep-agent/skep/sdk/pb"
)

// Try runs the conformance checks on a plugin that no one has approved. So whatever it asks
// for, it gets an empty project and the programs that it names, and no host, variable or path.
func (g *Guard) Try(ctx context.Context, p *plugin.Plugin, report func(conformance.Result)) error {
	native, err := g.Native()
	if err != nil {
		return err
	}
	project, err := os.MkdirTemp(g.Scratch, "trial")
	if err != nil {
		return err
	}
	defer func() { _ = sandbox.Remove(project) }()
	survey, err := g.survey(p, project)
	if err != nil {
		return err
	}
	permissions := policy.Resolve(policy.Request{
		Asked: sdk.Permissions{Project: p.Permissions.Project, Programs: p.Permissions.Programs, Commands: p.Permissions.Commands},
		Dir:   p.Dir, Machine: survey, Project: &policy.Project{Root: project}, Limits: limitsOf(p, policy.Limits{}),
	})
	client := &conformance.Client{Manifest: p.Manifest}
	began := time.Now()
	instance := g.Supervisor.Use(plugin.Spec{
		Plugin: p, Owner: project, Project: project, Caches: project + "-caches", Gateway: client,
		Confine: func(context.Context) (plugin.Confinement, error) {
			return plugin.Confinement{Runner: native.Runner, Permissions: permissions}, nil
		},
	})
	defer instance.Stop()
	defer instance.Release()

	// A failure may have left the process dead or stuck, so the next check gets another.
	tell := func(result conformance.Result) {
		if result.Failure != "" {
			instance.Stop()
			result.Failure += printedSince(g.Supervisor.Recent(p.Name, project), began)
		}
		began = time.Now()
		report(result)
	}
	start := conformance.Result{Subject: "plugin " + p.Name, Claim: "starts in its sandbox"}
	if client.Conn, err = instance.Conn(ctx); err == nil {
		tell(start)
		for result := range client.Check(ctx) {
			tell(result)
			if result.Failure == "" {
				continue
			}
			if client.Conn, err = instance.Conn(ctx); err != nil {
				break
			}
		}
	}
	if err != nil && ctx.Err() == nil {
		start.Failure = pb.AsError(err).GetMessage()
		tell(start)
	}
	return context.Cause(ctx)
}

// printedSince returns the start of what a plugin has written to stderr, where the cause of a crash is.
func printedSince(log []plugin.Line, since time.Time) string {
	var text strings.Builder
	log = slices.DeleteFunc(log, func(line plugin.Line) bool { return !line.Printed || line.Time.Before(since) })
	for _, line := range log[:min(len(log), 12)] {
		text.WriteString("\n| " + line.Text)
	}
	return text.String()
}

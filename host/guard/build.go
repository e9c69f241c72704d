package guard

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/install"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Build runs one step of a plugin's clone or build in a sandbox.
func (g *Guard) Build(ctx context.Context, step install.Step) error {
	native, err := g.Native()
	if err != nil {
		return err
	}
	asked := sdk.Permissions{Project: sdk.Write, Commands: true, Read: step.Read, Hosts: step.Hosts}
	survey, err := machine.Survey(asked, g.Folders.Private(), step.Dir)
	if err != nil {
		return err
	}
	survey.Caches = unshared(survey.Caches) // The user's may hold private packages, which a build could link in.
	rules := &hostRules{Guard: g, who: "A plugin's build", hosts: g.withAddresses(ctx, step.Hosts)}
	stdout, stderr, exit, err := g.runOnce(ctx, native, sandbox.Spec{
		Permissions: policy.Resolve(policy.Request{
			Asked: asked, Dir: filepath.Join(g.Install, "plugins"), Machine: survey, Project: &policy.Project{Root: step.Dir},
			Declared: grant.Expand(grant.Declared(asked)), Limits: defaultLimits(),
		}),
		Network: gateway.Proxy{Gateway: g.Gateway, Rules: rules},
		Env:     func(string) []string { return step.Env },
		Command: append([]string{"/bin/sh", "-c", `exec "$@" 2>&1`, "sh"}, step.Command...),
	})
	if err == nil && exit != 0 {
		return fmt.Errorf("it ended with status %d, and said:\n%s", exit, pb.Shorten(pb.ValidText(strings.TrimSpace(stdout+stderr)), 500, "\n[…]\n"))
	}
	return err
}

// withAddresses adds where the hosts lead. The user named them, and a company's git server or mirror is often at a private address.
func (g *Guard) withAddresses(ctx context.Context, hosts []string) (all []string) {
	for _, host := range hosts {
		if all = append(all, host); policy.PackageHosts(host) != nil {
			continue
		}
		name, port, err := net.SplitHostPort(host)
		if err != nil {
			name = host
		}
		ips, _ := g.Gateway.Resolve(ctx, name) // The connection says what is wrong.
		for _, ip := range ips {
			if address, err := policy.NetTarget(strings.TrimSuffix(net.JoinHostPort(ip.Unmap().String(), port), ":")); err == nil {
				all = append(all, address)
			}
		}
	}
	return all
}

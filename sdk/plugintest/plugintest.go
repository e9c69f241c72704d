// Package plugintest serves a plugin within a Go test, over real gRPC, with a stand-in for the host.
// Nothing confines it there. `skep plugin check` runs the built plugin in its sandbox.
package plugintest

import (
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/conformance"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Plugin is one that is being served. Its methods end the test if it breaks the protocol.
type Plugin struct {
	*conformance.Client
	t    testing.TB
	code sdk.Plugin
}

// Serve serves a plugin until the test ends, under the manifest in the working directory. It then moves
// the test to an empty folder, which is the plugin's project, so the test can't be parallel.
func Serve(t testing.TB, plugin func() sdk.Plugin) *Plugin {
	t.Helper()
	data, err := os.ReadFile(sdk.ManifestFile)
	must(t, err)
	manifest, err := sdk.ParseManifest(data)
	must(t, err)
	t.Chdir(t.TempDir())
	client := &conformance.Client{Manifest: manifest}
	ServeGateway(t, client)
	code := plugin()
	client.Conn = Dial(t, code.Register)
	return &Plugin{client, t, code}
}

// Check fails the test for each conformance check that fails, and for code that the manifest leaves out.
// It really calls the tools, with made-up arguments.
func (p *Plugin) Check() {
	p.t.Helper()
	for _, name := range unlisted(p.code, p.Manifest) {
		p.t.Errorf("The manifest doesn't list the %s, so Skep would never call it.", name)
	}
	for result := range p.Client.Check(p.t.Context()) {
		if result.Failure != "" {
			p.t.Errorf("%s %s: %s", result.Subject, result.Claim, result.Failure)
		} else if result.Skipped != "" {
			p.t.Logf("%s %s: skipped, as %s", result.Subject, result.Claim, result.Skipped)
		}
	}
}

func unlisted(code sdk.Plugin, m *sdk.Manifest) []string {
	h := code.Hooks
	served := map[string]bool{"strategy": code.Strategy != nil && !m.Strategy, "provider's API": code.Provider != nil && m.APIs == nil}
	for event, set := range map[sdk.Event]bool{
		sdk.OnInput: h.Input != nil, sdk.OnRunStart: h.RunStart != nil, sdk.OnRunEnd: h.RunEnd != nil, sdk.OnContext: h.Context != nil,
		sdk.OnToolCall: h.ToolCall != nil, sdk.OnToolResult: h.ToolResult != nil, sdk.OnBranch: h.Branch != nil,
	} {
		served["hook on "+string(event)] = set && !slices.ContainsFunc(m.Hooks, func(s sdk.HookSpec) bool { return s.On == event })
	}
	for name := range code.Tools {
		served["tool "+name] = !slices.ContainsFunc(m.Tools, func(s sdk.ToolSpec) bool { return s.Name == name })
	}
	for name := range code.Slash {
		served["command /"+name] = !slices.ContainsFunc(m.Slash, func(s sdk.SlashSpec) bool { return s.Name == name })
	}
	maps.DeleteFunc(served, func(_ string, unlisted bool) bool { return !unlisted })
	return slices.Sorted(maps.Keys(served))
}

// Call runs a tool with JSON arguments.
func (p *Plugin) Call(tool, arguments string) *pb.ToolResult {
	p.t.Helper()
	result, err := p.Client.Call(p.t.Context(), tool, arguments)
	must(p.t, err)
	return result
}

// Hook runs any hook.
func (p *Plugin) Hook(hook *pb.Hook) *pb.HookOutcome {
	p.t.Helper()
	outcome, err := p.Client.Hook(p.t.Context(), hook)
	must(p.t, err)
	return outcome
}

// BeforeCall runs the toolCall hook, as if a model had called a tool with JSON arguments.
func (p *Plugin) BeforeCall(tool, arguments string) *pb.HookOutcome {
	p.t.Helper()
	return p.Hook(&pb.Hook{Kind: &pb.Hook_ToolCall{ToolCall: &pb.ToolCall{Id: "call1", Name: tool, Arguments: arguments}}})
}

// Slash runs a slash command.
func (p *Plugin) Slash(name, arguments string) *pb.HookOutcome {
	p.t.Helper()
	return p.Hook(&pb.Hook{Kind: &pb.Hook_Slash{Slash: &pb.SlashCall{Plugin: p.Manifest.Name, Name: name, Arguments: arguments}}})
}

// Compact returns the strategy's proposal. [conformance.Task] makes a task.
func (p *Plugin) Compact(task *pb.Task) *pb.Proposal {
	p.t.Helper()
	proposal, err := p.Client.Compact(p.t.Context(), task)
	must(p.t, err)
	return proposal
}

// Generate returns the provider's reply to a fresh conversation, which SetServer's handler answers.
func (p *Plugin) Generate(model string, prompt *pb.Prompt, messages ...*pb.Message) (*pb.Message, *pb.Finish) {
	p.t.Helper()
	req := &pb.GenerateRequest{Conversation: p.t.Name(), Model: &pb.Model{Id: model}, Prompt: prompt, Append: messages}
	reply, finish, err := p.Client.Generate(p.t.Context(), req)
	must(p.t, err)
	return reply, finish
}

// Dial serves what register adds on a unix socket until the test ends, and connects to it.
func Dial(t testing.TB, register func(grpc.ServiceRegistrar)) *grpc.ClientConn {
	t.Helper()
	listener := listen(t)
	server := grpc.NewServer(grpc.MaxRecvMsgSize(sdk.MaxMessageSize), grpc.WaitForHandlers(true))
	register(server)
	go server.Serve(listener) //nolint:errcheck // Calls fail if it does.
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient("unix:"+listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// ServeGateway has handler answer the clients that [sdk.Gateway] and [sdk.HTTP] return from now until the test ends.
func ServeGateway(t testing.TB, handler http.Handler) {
	t.Helper()
	listener := listen(t)
	t.Setenv(sdk.GatewayEnv, listener.Addr().String())
	server := &http.Server{Handler: handler}
	go server.Serve(listener) //nolint:errcheck // Requests fail if it does.
	t.Cleanup(func() { server.Close() })
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	dir, err := os.MkdirTemp("", "skep") // A test's name can be too long for a socket's path.
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	must(t, err)
	return listener
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

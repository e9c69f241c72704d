// Package sdk is what the author of a Skep plugin calls.
//
// A plugin is a folder with a [Manifest] and a static binary whose main calls
// [Serve]. The host starts it in a sandbox that holds what the manifest asks
// for and nothing else. Whatever it writes to stderr goes to the host's log.
package sdk

import (
	"context"
	"errors"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/skep-agent/skep/sdk/pb"
)

// Handshake names the protocol. Its version changes only when old plugins can't work.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  1,
	MagicCookieKey:   "SKEP_PLUGIN",
	MagicCookieValue: "skep",
}

const (
	// MaxMessageSize is the largest gRPC message that either side accepts.
	MaxMessageSize = 256 << 20
	// WindowSize is how much either side may send ahead of the other's reading.
	WindowSize = 1 << 20
)

// OutputLimitEnv names the variable that tells a plugin that runs commands how many MB one may print.
const OutputLimitEnv = "SKEP_OUTPUT_LIMIT_MB"

// GitIgnoreEnv names the variable that has the text of the user's global ignore file, which the sandbox hides.
const GitIgnoreEnv = "SKEP_GIT_IGNORE"

// A Plugin is the code behind a manifest.
type Plugin struct {
	// Tools has an entry for each of the manifest's tools.
	Tools map[string]Tool
	// Hooks has a function for each of the manifest's hooks, and Slash one for each of its slash commands.
	Hooks Hooks
	Slash map[string]Slash
	// Jobs is set if the tools leave commands running, for the user to see and stop.
	Jobs pb.JobServiceServer
	// Provider serves the manifest's APIs.
	Provider Provider
	// Strategy is set if the manifest says that it is one.
	Strategy Strategy
	// Workspace is set if the manifest asks for checkpoints.
	Workspace Workspace
	// Worktrees is set by the same plugin.
	Worktrees pb.WorktreeServiceServer
}

// Serve answers the host until it ends the process.
func Serve(p Plugin) {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: Handshake,
		Plugins:         plugin.PluginSet{"skep": services{Plugin: p}},
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Info, JSONFormat: true}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(MaxMessageSize),
				grpc.NumStreamWorkers(4), // They keep their grown stacks. go-plugin's own streams hold two.
				grpc.StaticStreamWindowSize(WindowSize), grpc.StaticConnWindowSize(WindowSize))...)
		},
	})
}

// Register adds the plugin's services to a gRPC server. [Serve] calls it, and so can a test.
func (p Plugin) Register(server grpc.ServiceRegistrar) {
	if p.Tools != nil {
		pb.RegisterToolServiceServer(server, &toolService{tools: p.Tools})
	}
	pb.RegisterHookServiceServer(server, &hookService{hooks: p.Hooks, slash: p.Slash})
	if p.Jobs != nil {
		pb.RegisterJobServiceServer(server, p.Jobs)
	}
	if p.Strategy != nil {
		pb.RegisterStrategyServiceServer(server, &strategyService{strategy: p.Strategy})
	}
	if p.Workspace != nil {
		pb.RegisterWorkspaceServiceServer(server, p.Workspace)
	}
	if p.Worktrees != nil {
		pb.RegisterWorktreeServiceServer(server, p.Worktrees)
	}
	if p.Provider != nil {
		pb.RegisterProviderServiceServer(server, &providerService{provider: p.Provider})
	}
}

// services adapts a Plugin to go-plugin.
type services struct {
	plugin.NetRPCUnsupportedPlugin
	Plugin
}

func (s services) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	s.Register(server)
	return nil
}

func (services) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.ErrUnsupported
}

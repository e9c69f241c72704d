package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Run is what one run lends to its servers' calls.
type Run struct {
	Guarded *guard.Session
	Ask     func(context.Context, *pb.Question) pb.Choice
	// Answer returns what carries out the host calls that are made in a holder's name, during a call.
	Answer func(holder, callID string) plugin.Answer
	// Finish stores a result's images.
	Finish func(context.Context, *pb.ToolResult)
	IsOn   func(tool string) bool
	// Window is the model's, in tokens.
	Window int
	// ReadOnly is true of a run that may change nothing.
	ReadOnly bool
}

// A Kit is one run's servers.
type Kit struct {
	Run
	servers []*Server
	refused sync.Map
}

// Kit returns nil if there is no server to use.
func (c *Config) Kit(run Run) *Kit {
	if servers := c.Usable(); len(servers) > 0 {
		for _, s := range servers {
			s.readOnly = run.ReadOnly && s.Command != ""
		}
		return &Kit{Run: run, servers: servers}
	}
	return nil
}

// Past any of these, the model is sent no server's tools, and searches for them.
const (
	maxSentTools = 64
	maxSentBytes = 32 << 10
	// bytesPerToken makes the limit for a small model about a tenth of its window.
	bytesPerToken = 0.4
)

// Tools returns the run's tools, and what the servers add to the system prompt. It starts nothing.
func (k *Kit) Tools() (tools []*agent.Tool, instructions string) {
	var searched []*Server
	size, room, resources := 0, min(maxSentBytes, int(float64(k.Window)*bytesPerToken)), false
	for _, s := range k.servers {
		listing := s.Record().GetListing()
		resources = resources || listing == nil || listing.GetResources()
		if listing == nil || slices.ContainsFunc(listing.GetTools(), (*pb.McpTool).GetAwkward) {
			searched = append(searched, s)
		}
		before := len(tools)
		for _, own := range listing.GetTools() {
			if tool := s.tool(own); !own.GetAwkward() && k.IsOn(tool.Spec.GetName()) {
				tool.Run = func(ctx context.Context, call agent.Call) (*pb.ToolResult, error) { return k.call(ctx, s, own, call) }
				tools, size = append(tools, tool), size+len(tool.Spec.GetName())+len(own.GetDescription())+len(own.GetParameters())
			}
		}
		if len(tools) > before {
			instructions += s.instructions(listing)
		}
		if len(tools) > maxSentTools || size+len(instructions) > room {
			tools, instructions, searched, resources = nil, "", k.servers, true
			break
		}
	}
	own := []*agent.Tool{
		{Spec: searchSpec(searched), ReadOnly: true, Run: k.search},
		{Spec: callSpec, Prefix: Prefix, Forward: k.forward, Run: k.callByName},
	}
	if resources {
		own = append(own, &agent.Tool{Spec: resourcesSpec, ReadOnly: true, Run: k.resources})
	}
	for _, tool := range own {
		tool.Plugin, tool.Off = PluginName, !k.IsOn(tool.Spec.GetName())
	}
	return append(tools, own...), instructions
}

func (s *Server) instructions(listing *pb.McpListing) string {
	if listing.GetInstructions() == "" {
		return ""
	}
	return fmt.Sprintf("\nThe MCP server %s says this of its tools:\n%s\n", s.Name, listing.GetInstructions())
}

// tool returns one of the server's, with no Run. The server alone checks a call of an awkward one.
func (s *Server) tool(own *pb.McpTool) *agent.Tool {
	spec := &pb.ToolSpec{Name: s.NameOf(own.GetName()), Description: own.GetDescription(), Parameters: own.GetParameters()}
	if own.GetAwkward() {
		spec.Parameters = anyObject
	}
	return &agent.Tool{Spec: spec, Plugin: s.Holder(), ReadOnly: s.onlyReads(own)}
}

func (s *Server) onlyReads(own *pb.McpTool) bool { return s.TrustHints && own.GetReadOnly() }

func (k *Kit) caller(s *Server, call agent.Call) caller {
	return caller{callID: call.GetId(), ask: k.Ask, refused: &k.refused, answer: k.Answer(s.Holder(), call.GetId()), output: call.Output}
}

func (k *Kit) call(ctx context.Context, s *Server, own *pb.McpTool, call agent.Call) (*pb.ToolResult, error) {
	return k.attend(ctx, s, guard.Call{Call: call, ReadOnly: s.onlyReads(own)}, pb.MCPCall, &pb.McpRequest{Name: own.GetName(), Arguments: call.GetArguments()})
}

func (k *Kit) attend(ctx context.Context, s *Server, call guard.Call, operation string, req *pb.McpRequest) (*pb.ToolResult, error) {
	if call.ReadOnly {
		if err := k.startWriter(ctx, s, call.Call); err != nil {
			return nil, err
		}
	}
	result, err := k.Guarded.Attend(ctx, call, s.writes(), func() (*pb.ToolResult, error) { return s.request(ctx, k.caller(s, call.Call), operation, req) })
	if err == nil {
		k.Finish(ctx, result)
	}
	return result, err
}

// startWriter starts a server that can write, if it isn't running. What it does as it starts is a change like any other.
func (k *Kit) startWriter(ctx context.Context, s *Server, call agent.Call) error {
	if _, running := s.linked().status(); running || !s.writes() {
		return nil
	}
	return k.Guarded.AttendStart(ctx, call.ToolCall, s.Name, func() (*pb.ToolResult, error) { return s.request(ctx, k.caller(s, call), pb.MCPConnect, nil) })
}

// connect starts a server for the sake of its listing.
func (k *Kit) connect(ctx context.Context, s *Server, call agent.Call) error {
	err := k.startWriter(ctx, s, call)
	if err == nil {
		_, err = s.request(ctx, k.caller(s, call), pb.MCPConnect, nil)
	}
	return err
}

var callSpec = &pb.ToolSpec{
	Name:        "mcp_call",
	Description: "Call a tool that mcp_search has found.",
	Parameters:  `{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name"]}`,
}

// forward takes a call of mcp_call, or one by the name of a tool that the model wasn't sent.
func (k *Kit) forward(ctx context.Context, call *pb.ToolCall) (*agent.Tool, string, error) {
	meant := struct {
		Name      string
		Arguments json.RawMessage
	}{call.GetName(), json.RawMessage(call.GetArguments())}
	if call.GetName() == callSpec.GetName() {
		if meant.Name, meant.Arguments = "", nil; json.Unmarshal([]byte(call.GetArguments()), &meant) != nil || meant.Name == "" {
			return nil, "", pb.BadRequestf(`It takes {"name": "mcp__SERVER__TOOL", "arguments": {…}}.`)
		}
	}
	s, own, err := k.find(ctx, meant.Name, agent.Call{ToolCall: call})
	if err != nil {
		return nil, "", err
	}
	if string(meant.Arguments) == "null" {
		meant.Arguments = nil
	}
	return s.tool(own), string(meant.Arguments), nil
}

func (k *Kit) callByName(ctx context.Context, call agent.Call) (*pb.ToolResult, error) {
	s, own, err := k.find(ctx, call.GetName(), call)
	if err != nil {
		return nil, err
	}
	return k.call(ctx, s, own, call)
}

func (k *Kit) find(ctx context.Context, name string, call agent.Call) (*Server, *pb.McpTool, error) {
	s, own, err := lookUp(ctx, k, name, call, (*pb.McpListing).GetTools)
	if err == nil && (own == nil || !k.IsOn(name)) {
		err = pb.BadRequestf("There is no tool %.100q.", name).WithFix("mcp_search finds those that there are.")
	}
	return s, own, err
}

// lookUp returns a tool or a prompt by its full name, or nil. It starts the server only if its record lacks that.
func lookUp[T interface{ GetName() string }](ctx context.Context, k *Kit, name string, call agent.Call, items func(*pb.McpListing) []T) (s *Server, found T, err error) {
	i := slices.IndexFunc(k.servers, func(s *Server) bool { return strings.HasPrefix(name, s.prefix()) })
	if i < 0 {
		return nil, found, nil
	}
	s = k.servers[i]
	for fresh := false; ; fresh = true {
		for _, item := range items(s.Record().GetListing()) {
			if s.NameOf(item.GetName()) == name {
				return s, item, nil
			}
		}
		if fresh {
			return s, found, nil
		}
		if err := k.connect(ctx, s, call); err != nil {
			return s, found, err
		}
	}
}

// named returns a server by its name, as written or as its tools have it.
func (k *Kit) named(name string) (*Server, error) {
	i := slices.IndexFunc(k.servers, func(s *Server) bool { return s.Name == name || s.prefix() == Prefix+name+"__" })
	if i < 0 {
		return nil, pb.BadRequestf("There is no MCP server %.100q.", name).WithFix("The servers are %s.", serverNames(k.servers, 4000))
	}
	return k.servers[i], nil
}

var resourcesSpec = &pb.ToolSpec{
	Name:        "mcp_resources",
	Description: "Read an MCP server's resource, or with no uri, list them.",
	Parameters:  `{"type":"object","properties":{"server":{"type":"string"},"uri":{"type":"string"}},"required":["server"]}`,
}

func (k *Kit) resources(ctx context.Context, call agent.Call) (*pb.ToolResult, error) {
	var args struct{ Server, URI string }
	_ = json.Unmarshal([]byte(call.GetArguments()), &args) // They have passed the schema.
	s, err := k.named(args.Server)
	if err != nil {
		return nil, err
	}
	operation := pb.MCPRead
	if args.URI == "" {
		operation = pb.MCPResources
	}
	return k.attend(ctx, s, guard.Call{Call: call, ReadOnly: true}, operation, &pb.McpRequest{Name: args.URI})
}

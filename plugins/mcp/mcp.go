// Package mcp speaks the Model Context Protocol to one server, for the host.
//
// It has no files, no keys and no network. The host starts a stdio server in a sandbox of its
// own, adds a remote one's headers and token in the gateway, and keeps the time of each request.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// New returns the plugin.
func New() sdk.Plugin {
	a := &adapter{gateway: sdk.Gateway(), turn: make(chan struct{}, 1)}
	return sdk.Plugin{Tools: map[string]sdk.Tool{
		pb.MCPConnect:   a.tool(func(context.Context, *connection, request) (*pb.ToolResult, error) { return nil, nil }),
		pb.MCPList:      a.tool(relist),
		pb.MCPCall:      a.tool(callTool),
		pb.MCPResources: a.tool(listResources),
		pb.MCPRead:      a.tool(readResource),
		pb.MCPPrompt:    a.tool(getPrompt),
	}}
}

// A request is one call of the host's.
type request struct {
	*pb.McpRequest
	call *sdk.Call
	// meta asks the server for progress.
	meta *protocol.Meta
}

type operation func(context.Context, *connection, request) (*pb.ToolResult, error)

func (a *adapter) tool(do operation) sdk.Tool {
	return func(ctx context.Context, call *sdk.Call) (*pb.ToolResult, error) {
		req := request{McpRequest: new(pb.McpRequest), call: call}
		if err := protojson.Unmarshal([]byte(call.GetArguments()), req.McpRequest); err != nil {
			return nil, err
		}
		for again := true; ; again = false {
			c, err := a.connect(ctx)
			if err != nil {
				return failure(err), nil
			}
			result, err := c.serve(ctx, req, do)
			// Any other error is the server's answer, and leaves the connection sound.
			if _, broke := errors.AsType[*transport.Error](err); !broke || ctx.Err() != nil {
				return result, err
			}
			if !refusedSignIn(err) {
				c.close()
			}
			if !again || !errors.Is(err, errForgotten) {
				return failure(err), nil
			}
		}
	}
}

func refusedSignIn(err error) bool { return pb.AsError(err).GetKind() == pb.ErrorKind_ERROR_KIND_AUTH }

// failure tells the host that the server gave no answer.
func failure(err error) *pb.ToolResult {
	cause, known := errors.AsType[*pb.Error](err)
	if !known {
		cause = pb.Errorf(pb.ErrorKind_ERROR_KIND_NETWORK, "%.500s.", strings.TrimRight(strings.TrimPrefix(err.Error(), "transport error: "), ".\n"))
	}
	return &pb.ToolResult{IsError: true, State: map[string]string{pb.MCPFailure: protojson.Format(cause)}}
}

func relist(ctx context.Context, c *connection, _ request) (*pb.ToolResult, error) {
	return nil, c.list(ctx)
}

func callTool(ctx context.Context, c *connection, req request) (*pb.ToolResult, error) {
	var answer struct {
		Content           []content
		StructuredContent json.RawMessage
		IsError           bool
	}
	params := protocol.CallToolParams{Name: req.GetName(), Arguments: json.RawMessage(req.GetArguments()), Meta: req.meta}
	if err := ask(ctx, c.client.CallTool, protocol.CallToolRequest{Params: params}, &answer); err != nil {
		return nil, err
	}
	result := render(answer.Content)
	if result.IsError = answer.IsError; result.GetText() == "" && string(answer.StructuredContent) != "null" {
		result.Text = string(answer.StructuredContent)
	}
	return result, nil
}

func readResource(ctx context.Context, c *connection, req request) (*pb.ToolResult, error) {
	var answer struct{ Contents []content }
	err := ask(ctx, c.client.ReadResource, protocol.ReadResourceRequest{Params: protocol.ReadResourceParams{URI: req.GetName()}}, &answer)
	return render(answer.Contents), err
}

// getPrompt joins a prompt's messages into one, which is the user's.
func getPrompt(ctx context.Context, c *connection, req request) (*pb.ToolResult, error) {
	params := protocol.GetPromptParams{Name: req.GetName()}
	if err := json.Unmarshal([]byte(req.GetArguments()), &params.Arguments); err != nil {
		return nil, err
	}
	var answer struct {
		Messages []struct {
			Role    protocol.Role
			Content content
		}
	}
	err := ask(ctx, c.client.GetPrompt, protocol.GetPromptRequest{Params: params}, &answer)
	var parts []content
	for _, message := range answer.Messages {
		if message.Role == protocol.RoleAssistant {
			message.Content.Text = "[As your own reply:] " + message.Content.Text
		}
		parts = append(parts, message.Content)
	}
	return render(parts), err
}

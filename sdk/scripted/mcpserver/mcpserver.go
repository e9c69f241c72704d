// Package mcpserver is a small MCP server for tests. Its tools do as they are told, so a test can see what a sandbox lets through.
package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

type arguments struct {
	Text, Path, URL string
	Seconds         float64
	progressToken   any
}

// New returns the server. It has one resource, one prompt, and these tools:
//
//	echo {text}               returns the text
//	read {path}               returns a file
//	write {path, text}        writes one
//	env                       returns its folder and its variables
//	get {url}                 returns a page
//	wait {seconds}            reports progress once, and waits
//	ask                       asks for a name, an age and a colour, and returns the answer
//	grow {text}               adds a tool of that name
//	exit {text}               logs the text, and ends the process
func New(options ...server.ServerOption) *server.MCPServer {
	s := server.NewMCPServer("scripted", "1", append(options, server.WithToolCapabilities(true), server.WithElicitation())...)
	add(s, "echo", "Returns the text.", func(_ context.Context, a arguments) (string, error) { return a.Text, nil })
	add(s, "read", "Returns a file.", func(_ context.Context, a arguments) (string, error) {
		data, err := os.ReadFile(a.Path)
		return string(data), err
	})
	add(s, "write", "Writes a file.", func(_ context.Context, a arguments) (string, error) {
		return "written", os.WriteFile(a.Path, []byte(a.Text), 0o644)
	})
	add(s, "env", "Returns its folder and its variables.", func(context.Context, arguments) (string, error) {
		dir, err := os.Getwd()
		return strings.Join(append([]string{dir}, os.Environ()...), "\n"), err
	})
	add(s, "get", "Returns a page.", get)
	add(s, "wait", "Waits.", func(ctx context.Context, a arguments) (string, error) {
		_ = s.SendNotificationToClient(ctx, "notifications/progress", map[string]any{"progressToken": a.progressToken, "progress": 1, "total": 2, "message": "waiting"})
		select {
		case <-time.After(time.Duration(a.Seconds * float64(time.Second))):
			return "waited", nil
		case <-ctx.Done():
			fmt.Fprintln(os.Stderr, "The wait was cancelled.")
			return "", ctx.Err()
		}
	})
	add(s, "ask", "Asks the user who they are.", func(ctx context.Context, _ arguments) (string, error) {
		answer, err := s.RequestElicitation(ctx, mcp.ElicitationRequest{Params: mcp.ElicitationParams{Message: "Who are you?", RequestedSchema: json.RawMessage(form)}})
		text, _ := json.Marshal(answer)
		return string(text), err
	})
	add(s, "grow", "Adds a tool.", func(_ context.Context, a arguments) (string, error) {
		Named(s, a.Text)
		return "grown", nil
	})
	add(s, "exit", "Ends the server.", func(_ context.Context, a arguments) (string, error) {
		fmt.Fprintln(os.Stderr, "Told to exit.", a.Text)
		os.Exit(3)
		return "", nil
	})
	s.AddResource(mcp.NewResource("note://first", "A note"), func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: "note://first", Text: "The note's text."}}, nil
	})
	greet := mcp.NewPrompt("greet", mcp.WithPromptDescription("Greets someone."), mcp.WithArgument("who", mcp.RequiredArgument()), mcp.WithArgument("how"))
	s.AddPrompt(greet, func(_ context.Context, req mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text := strings.TrimSpace("Greet " + req.Params.Arguments["who"] + " " + req.Params.Arguments["how"])
		return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), nil
	})
	return s
}

const (
	parameters = `{"type": "object", "properties": {"text": {"type": "string"}, "path": {"type": "string"}, "url": {"type": "string"}, "seconds": {"type": "number"}}}`
	form       = `{"type": "object", "required": ["name"], "properties": {"name": {"type": "string", "title": "Name"}, "age": {"type": "integer", "default": 30},
		"colour": {"type": "string", "oneOf": [{"const": "#f00", "title": "Red"}, {"const": "#00f", "title": "Blue"}]}}}`
)

// Named adds a tool that returns its own name.
func Named(s *server.MCPServer, name string) {
	add(s, name, "Returns its own name, "+name+".", func(context.Context, arguments) (string, error) { return name, nil })
}

func add(s *server.MCPServer, name, description string, run func(context.Context, arguments) (string, error)) {
	tool := mcp.NewToolWithRawSchema(name, description, json.RawMessage(parameters))
	tool.Annotations.ReadOnlyHint = new(name == "echo")
	s.AddTool(tool, func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var a arguments
		if err := req.BindArguments(&a); err != nil {
			return nil, err
		}
		if req.Params.Meta != nil {
			a.progressToken = req.Params.Meta.ProgressToken
		}
		text, err := run(ctx, a)
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil
		}
		return mcp.NewToolResultText(text), nil
	})
}

func get(ctx context.Context, a arguments) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.URL, nil)
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", resp.Status, page)
	}
	return string(page), err
}

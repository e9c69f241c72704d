package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	// maxItems and maxPages end a list that has no end.
	maxItems = 10_000
	maxPages = 1000
	// relistTime is how long a server has for lists that it says have changed, and relistGap the least time between two.
	relistTime = 10 * time.Second
	relistGap  = time.Second
)

// collect returns the items under key on every page of a list, less any that is malformed.
// It stops at a cursor that it has seen.
func collect[T, Req, Resp any](ctx context.Context, key string, fetch func(context.Context, Req) (Resp, error), at func(protocol.PaginatedRequest) Req) (items []T, err error) {
	var page protocol.PaginatedRequest
	for seen := map[protocol.Cursor]bool{}; !seen[page.Params.Cursor] && len(seen) < maxPages && len(items) < maxItems; {
		seen[page.Params.Cursor] = true
		var answer map[string]json.RawMessage
		if err := ask(ctx, fetch, at(page), &answer); errors.Is(err, protocol.ErrMethodNotFound) {
			break
		} else if err != nil {
			return items, err
		}
		var listed []json.RawMessage
		_ = json.Unmarshal(answer[key], &listed)
		for _, text := range listed {
			var item T
			if json.Unmarshal(text, &item) == nil {
				items = append(items, item)
			}
		}
		page.Params.Cursor = ""
		_ = json.Unmarshal(answer["nextCursor"], &page.Params.Cursor) // The last page has none.
	}
	return items, nil
}

// list hands the host what the server offers.
func (c *connection) list(ctx context.Context) error {
	c.listing.Lock()
	defer c.listing.Unlock()
	return c.listLocked(ctx)
}

// listIfStale leaves the host with the old listing if it can't get the new.
func (c *connection) listIfStale(ctx context.Context) {
	c.listing.Lock()
	defer c.listing.Unlock()
	if c.stale.Load() {
		ctx, cancel := context.WithTimeout(ctx, relistTime)
		defer cancel()
		_ = c.listLocked(ctx)
	}
}

func (c *connection) followChanges() {
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-c.changed:
			c.listIfStale(c.ctx)
			time.Sleep(relistGap)
		}
	}
}

func (c *connection) listLocked(ctx context.Context) error {
	c.stale.Store(false)
	offers := c.hello.Capabilities
	listing := &pb.McpListing{Resources: offers.Resources != nil, Instructions: c.hello.Instructions}
	// Some servers have tools without saying so.
	tools, err := collect[struct {
		Name, Title, Description string
		InputSchema              json.RawMessage
		Annotations              struct{ ReadOnlyHint bool }
	}](ctx, "tools", c.client.ListToolsByPage, func(p protocol.PaginatedRequest) protocol.ListToolsRequest {
		return protocol.ListToolsRequest{PaginatedRequest: p}
	})
	if _, broke := errors.AsType[*transport.Error](err); broke || err != nil && offers.Tools != nil {
		return err
	}
	for _, tool := range tools {
		listing.Tools = append(listing.Tools, &pb.McpTool{
			Name: tool.Name, Description: cmp.Or(tool.Description, tool.Title), Parameters: pb.ValidText(string(tool.InputSchema)), ReadOnly: tool.Annotations.ReadOnlyHint,
		})
	}
	if offers.Prompts != nil {
		// Its tools are of use without them.
		prompts, _ := collect[protocol.Prompt](ctx, "prompts", c.client.ListPromptsByPage, func(p protocol.PaginatedRequest) protocol.ListPromptsRequest {
			return protocol.ListPromptsRequest{PaginatedRequest: p}
		})
		for _, prompt := range prompts {
			offered := &pb.McpPrompt{Name: prompt.Name, Description: prompt.Description}
			for _, argument := range prompt.Arguments {
				offered.Arguments = append(offered.Arguments, &pb.McpArgument{Name: argument.Name, Required: argument.Required})
			}
			listing.Prompts = append(listing.Prompts, offered)
		}
	}
	return sendListing(ctx, c.gateway, listing)
}

func listResources(ctx context.Context, c *connection, _ request) (*pb.ToolResult, error) {
	type resource struct{ URI, URITemplate, Name, Description string }
	resources, err := collect[resource](ctx, "resources", c.client.ListResourcesByPage, func(p protocol.PaginatedRequest) protocol.ListResourcesRequest {
		return protocol.ListResourcesRequest{PaginatedRequest: p}
	})
	if err != nil {
		return nil, err
	}
	templates, err := collect[resource](ctx, "resourceTemplates", c.client.ListResourceTemplatesByPage, func(p protocol.PaginatedRequest) protocol.ListResourceTemplatesRequest {
		return protocol.ListResourceTemplatesRequest{PaginatedRequest: p}
	})
	var text strings.Builder
	for _, r := range append(templates, resources...) {
		fmt.Fprintln(&text, strings.Join(strings.Fields(fmt.Sprintf("%s (%s) %.300s", cmp.Or(r.URI, r.URITemplate), r.Name, r.Description)), " "))
	}
	return &pb.ToolResult{Text: cmp.Or(text.String(), "It has no resources.")}, err
}

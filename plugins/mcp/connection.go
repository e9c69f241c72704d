package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/skep-agent/skep/sdk/pb"
)

// An adapter has one connection at a time.
type adapter struct {
	gateway *http.Client
	// turn guards current. A call that is stopped can give up waiting for it.
	turn    chan struct{}
	current *connection
}

// A connection is one session with the server.
type connection struct {
	gateway *http.Client
	client  *client.Client
	hello   *protocol.InitializeResult
	ctx     context.Context // ends when it is lost or closed
	lose    context.CancelFunc

	// stale says that the server's lists have changed, and changed wakes the goroutine that fetches them.
	stale   atomic.Bool
	changed chan struct{}
	listing sync.Mutex

	mu      sync.Mutex
	running []*request
	tokens  int
}

type requestKey struct{}

// connect returns a connection whose listing the host has.
func (a *adapter) connect(ctx context.Context) (*connection, error) {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if old := a.current; old != nil {
		if old.ctx.Err() == nil {
			return old, nil
		}
		old.close()
	}
	link, err := fetchLink(ctx, a.gateway)
	if err != nil {
		return nil, err
	}
	a.current, err = a.open(ctx, link)
	if link.GetTransport() == "" && errors.Is(err, transport.ErrLegacySSEServer) {
		link.Transport = overSSE
		a.current, err = a.open(ctx, link)
	}
	if errors.Is(err, transport.ErrLegacySSEServer) {
		err = wrongURL("refused to start a session")
	}
	return a.current, err
}

func (a *adapter) open(ctx context.Context, link *pb.McpLink) (_ *connection, err error) {
	c := &connection{gateway: a.gateway, changed: make(chan struct{}, 1)}
	c.ctx, c.lose = context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, c.lose)()
	carrier, err := c.dial(link)
	if err != nil {
		c.lose()
		return nil, err
	}
	var options []client.ClientOption
	if _, twoWay := carrier.(transport.BidirectionalInterface); twoWay {
		options = append(options, client.WithElicitationHandler(c))
	}
	c.client = client.NewClient(tap{carrier}, options...)
	c.client.OnNotification(c.notified)
	if err = c.client.Start(c.ctx); err == nil {
		if err = c.greet(ctx); err == nil {
			err = c.list(ctx)
		}
	}
	if err != nil {
		c.close()
		return nil, err
	}
	go c.followChanges()
	return c, nil
}

// greet tries the older handshake first. Servers of both kinds take it, and some old ones exit on any other opening.
func (c *connection) greet(ctx context.Context) (err error) {
	var hello protocol.InitializeRequest
	hello.Params.ClientInfo = protocol.Implementation{Name: "Skep", Version: "1"}
	hello.Params.ProtocolVersion = protocol.LATEST_LEGACY_PROTOCOL_VERSION
	c.hello, err = c.client.Initialize(ctx, hello)
	if _, broke := errors.AsType[*transport.Error](err); err == nil || broke && !errors.Is(err, transport.ErrLegacySSEServer) {
		return err
	}
	hello.Params.ProtocolVersion = protocol.LATEST_PROTOCOL_VERSION
	if c.hello, err = c.client.Initialize(ctx, hello); err == nil {
		// Without this, the lists are as fresh as the last start.
		_, _ = c.client.ListenAsync(c.ctx, protocol.SubscriptionFilter{ToolsListChanged: true, PromptsListChanged: true}, nil)
	}
	return err
}

func (c *connection) close() {
	c.lose()
	_ = c.client.Close()
}

// serve carries out a request, which meanwhile gets the server's progress and questions.
func (c *connection) serve(ctx context.Context, req request, do operation) (*pb.ToolResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	p := &req
	c.mu.Lock()
	c.tokens++
	p.meta = &protocol.Meta{ProgressToken: fmt.Sprint("skep-", c.tokens)}
	c.running = append(c.running, p)
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.running = slices.DeleteFunc(c.running, func(other *request) bool { return other == p })
	}()
	result, err := do(context.WithValue(ctx, requestKey{}, p), c, req)
	if errors.Is(err, context.Canceled) && c.ctx.Err() != nil {
		err = transport.NewError(errors.New("it closed the connection"))
	}
	if err == nil {
		c.listIfStale(ctx) // A tool that this call has added can be used in the next.
	}
	return result, err
}

// notified runs on the transport's reader, so it waits for nothing.
func (c *connection) notified(n protocol.JSONRPCNotification) {
	switch fields := n.Params.AdditionalFields; n.Method {
	case protocol.MethodNotificationToolsListChanged, protocol.MethodNotificationPromptsListChanged:
		c.stale.Store(true)
		select {
		case c.changed <- struct{}{}:
		default:
		}
	case string(protocol.MethodNotificationProgress):
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, p := range c.running {
			if token, _ := fields["progressToken"].(string); token == p.meta.ProgressToken {
				p.call.Output(progress(fields))
			}
		}
	}
}

func progress(fields map[string]any) string {
	text := fmt.Sprint(fields["progress"])
	if total, ok := fields["total"]; ok {
		text += fmt.Sprint(" of ", total)
	}
	if message, _ := fields["message"].(string); message != "" {
		text += ": " + message
	}
	return fmt.Sprintf("%.500s\n", strings.TrimSpace(text))
}

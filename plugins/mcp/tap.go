package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"
)

// An exchange is one request, as the layers below the client saw it.
type exchange struct {
	result json.RawMessage
	// accepted says that an HTTP server has taken the request, so it must not be sent again.
	accepted atomic.Bool
	// refusal is what such a server said as it turned the request down.
	refusal atomic.Pointer[string]
}

type exchangeKey struct{}

// errForgotten marks a request that the server didn't act on, since it no longer knows the session.
var errForgotten = errors.New("it keeps forgetting the session")

// ask makes a request with one of the client's methods, and decodes the result as the server wrote it.
// The client's own decoding rewrites schemas, and fails a whole answer for one odd part.
func ask[Req, Resp any](ctx context.Context, send func(context.Context, Req) (Resp, error), req Req, into any) error {
	e := new(exchange)
	_, err := send(context.WithValue(ctx, exchangeKey{}, e), req)
	if errors.Is(err, transport.ErrSessionTerminated) && !e.accepted.Load() {
		if words := e.refusal.Load(); words != nil && *words != "" {
			return transport.NewError(fmt.Errorf("%w, and says: %s", errForgotten, *words))
		}
		return transport.NewError(errForgotten)
	}
	var kind struct{ ResultType string }
	if err != nil && (json.Unmarshal(e.result, &kind) != nil || kind.ResultType == "input_required") {
		return err
	}
	if err := json.Unmarshal(e.result, into); err != nil {
		return fmt.Errorf("the server's answer is malformed: %w", err)
	}
	return nil
}

// A tap is a transport that keeps each result for [ask], and tells the server of each request that is given up.
type tap struct{ transport.Interface }

// cancelTime is well within the host's patience with a call that was stopped.
const cancelTime = time.Second

func (t tap) SendRequest(ctx context.Context, req transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	resp, err := t.Interface.SendRequest(ctx, req)
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	if e == nil {
		return resp, err
	}
	if e.result = nil; err == nil && resp.Error == nil {
		e.result = resp.Result
	}
	if err != nil && ctx.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTime)
		defer cancel()
		n := protocol.JSONRPCNotification{JSONRPC: protocol.JSONRPC_VERSION}
		n.Method, n.Params.AdditionalFields = string(protocol.MethodNotificationCancelled), map[string]any{"requestId": req.ID}
		_ = t.SendNotification(ctx, n)
	}
	return resp, err
}

// SetRequestHandler implements [transport.BidirectionalInterface].
func (t tap) SetRequestHandler(handler transport.RequestHandler) {
	if twoWay, ok := t.Interface.(transport.BidirectionalInterface); ok {
		twoWay.SetRequestHandler(handler)
	}
}

// SetProtocolVersion implements [transport.HTTPConnection], to which the client leaves cancelling.
func (t tap) SetProtocolVersion(version string) {
	if remote, ok := t.Interface.(transport.HTTPConnection); ok {
		remote.SetProtocolVersion(version)
	}
}

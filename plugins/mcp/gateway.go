package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	overStdio = "stdio"
	overSSE   = "sse"
	// maxMessage has room for several large images.
	maxMessage = 64 << 20
)

// askHost makes a request of the host itself.
func askHost(ctx context.Context, gateway *http.Client, path string, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+pb.MCPHost+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if path == pb.MCPStdioPath {
		req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {overStdio}}
	}
	resp, err := gateway.Do(req)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

func fetchLink(ctx context.Context, gateway *http.Client) (*pb.McpLink, error) {
	body, err := askHost(ctx, gateway, pb.MCPLinkPath, nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	link := new(pb.McpLink)
	return link, errors.Join(err, proto.Unmarshal(data, link))
}

func sendListing(ctx context.Context, gateway *http.Client, listing *pb.McpListing) error {
	data, err := proto.Marshal(listing)
	if err != nil {
		return err
	}
	body, err := askHost(ctx, gateway, pb.MCPListingPath, data)
	if err != nil {
		return err
	}
	return body.Close()
}

// dial returns the transport that the link names.
func (c *connection) dial(link *pb.McpLink) (transport.Interface, error) {
	remote := &http.Client{Transport: viaGateway{c.gateway.Transport, link.GetTransport() == overSSE}}
	switch link.GetTransport() {
	case overStdio:
		body, err := askHost(c.ctx, c.gateway, pb.MCPStdioPath, nil)
		stdio, upgraded := body.(io.ReadWriteCloser)
		if !upgraded {
			return nil, errors.Join(err, errors.New("the host gave no connection"))
		}
		return transport.NewIO(&lines{Reader: stdio, ended: c.lose}, stdio, nil), nil
	case overSSE:
		sse, err := transport.NewSSE(link.GetUrl(), transport.WithHTTPClient(remote), transport.WithMaxMessageBytes(maxMessage), transport.WithResponseTimeout(math.MaxInt64))
		if err == nil {
			sse.SetConnectionLostHandler(func(error) { c.lose() })
		}
		return sse, err
	}
	//nolint:staticcheck // Older servers tell of changed lists only to a client that keeps listening.
	return transport.NewStreamableHTTP(link.GetUrl(), transport.WithHTTPBasicClient(remote), transport.WithHTTPMaxMessageBytes(maxMessage),
		transport.WithContinuousListening(), transport.WithContinuousListeningBackoff(time.Second, time.Minute))
}

// lines is a server's stdout. It ends at a line that is longer than any message.
type lines struct {
	io.Reader
	ended func()
	size  int
}

func (l *lines) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if l.size += n; bytes.IndexByte(p[:n], '\n') >= 0 {
		l.size = 0
	}
	if l.size > maxMessage {
		err = transport.ErrMessageTooLarge
	}
	if err != nil {
		l.ended()
	}
	return n, err
}

// viaGateway leaves TLS to the host.
type viaGateway struct {
	http.RoundTripper
	sse bool
}

func wrongURL(answer string) error {
	return pb.Errorf(pb.ErrorKind_ERROR_KIND_WRONG_ENDPOINT, "it %s, so this may not be its URL.", answer).
		WithFix(`Check the "url" in its entry against the server's instructions: most end in /mcp or /sse.`)
}

func (t viaGateway) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Scheme = "http"
	resp, err := t.RoundTripper.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	e, _ := req.Context().Value(exchangeKey{}).(*exchange)
	switch status := resp.StatusCode; {
	case e != nil && status < http.StatusMultipleChoices:
		e.accepted.Store(true)
	case status != http.StatusBadRequest && status != http.StatusNotFound && status != http.StatusMethodNotAllowed:
	case t.sse && req.Method == http.MethodGet:
		_ = resp.Body.Close()
		return nil, wrongURL("answered " + resp.Status)
	case req.Header.Get(transport.HeaderKeySessionID) != "":
		body, _ := io.ReadAll(resp.Body) // The gateway bounds it.
		_ = resp.Body.Close()
		if resp.Body = io.NopCloser(bytes.NewReader(body)); e != nil {
			e.refusal.Store(new(pb.ValidText(string(bytes.TrimSpace(body)))))
		}
		if status == http.StatusBadRequest && t.forgotten(req, bytes.ToLower(body)) {
			resp.StatusCode = http.StatusNotFound
		}
	}
	return resp, nil
}

// forgotten reports whether a 400 is about the session: many servers give that where the protocol has 404.
// A tool may have sessions of its own, so the words alone don't settle it. A ping must be refused too.
func (t viaGateway) forgotten(refused *http.Request, words []byte) bool {
	if !bytes.Contains(words, []byte("session")) && !bytes.Contains(words, []byte("not initialized")) {
		return false
	}
	ping, err := http.NewRequestWithContext(refused.Context(), http.MethodPost, refused.URL.String(), strings.NewReader(`{"jsonrpc":"2.0","id":"skep-ping","method":"ping"}`))
	if err != nil {
		return false
	}
	ping.Header = refused.Header.Clone()
	ping.Header.Set("Content-Type", "application/json")
	ping.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := t.RoundTripper.RoundTrip(ping)
	if err != nil {
		return false
	}
	_ = resp.Body.Close()
	return resp.StatusCode == http.StatusBadRequest || resp.StatusCode == http.StatusNotFound
}

package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Remote is an MCP server at a URL.
type Remote struct {
	// Endpoint has its URL, headers and their secrets. Its Bearer may give no token.
	Endpoint
	// Posts lets a POST go to the path that its event stream names, as the older transport has it.
	Posts bool
	// Refused is told of a 401, or a 403 with a challenge. With no error, the request is sent once more.
	Refused func(ctx context.Context, resp *http.Response, token string, again bool) error
}

// maxRemoteRequest bounds a request, which is held so that it can be sent again.
const maxRemoteRequest = 64 << 20

// RemoteHandler returns the way to one server: it adds the query, the headers and the token, for that URL alone.
func (g *Gateway) RemoteHandler(remote Remote) http.Handler {
	var posts atomic.Pointer[url.URL]
	name := func(address string) {
		named, _ := remote.URL.Parse(address) // With none, only its URL is left.
		posts.Store(named)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target := *remote.URL
		own := path.Clean("/"+r.URL.Path) == path.Clean("/"+target.Path)
		to := posts.Load()
		named := to != nil && r.Method == http.MethodPost && r.URL.Path == to.Path
		if r.Host != target.Host || !own && !named {
			refuse(w, pb.BadRequestf("The gateway refused %s %q, which is not the server's URL.", r.Method, r.URL.Path))
			return
		}
		if !own || named && r.URL.RawQuery != "" {
			target.Path, target.RawPath, target.RawQuery = r.URL.Path, r.URL.RawPath, r.URL.RawQuery
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRemoteRequest))
		if err != nil {
			refuse(w, pb.BadRequestf("The request can't be sent: %v.", err))
			return
		}
		proxy := g.forward(Endpoint{URL: remote.URL}, "")
		proxy.Transport = roundTripper(func(out *http.Request) (*http.Response, error) { return g.send(out, remote, target.String(), body) })
		proxy.ModifyResponse = func(resp *http.Response) error {
			if remote.Posts && r.Method == http.MethodGet {
				resp.Body = &endpointReader{ReadCloser: resp.Body, found: name}
			}
			return nil
		}
		proxy.ServeHTTP(w, r)
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (g *Gateway) send(out *http.Request, remote Remote, target string, body []byte) (*http.Response, error) {
	ctx := out.Context()
	client := &http.Client{Transport: g.transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// Many servers add a slash in this way.
		if len(via) > 3 || next.Method != out.Method || !sameOrigin(next.URL, remote.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	for again := false; ; again = true {
		token, err := remote.Bearer(ctx)
		if err != nil {
			return nil, err
		}
		req, err := http.NewRequestWithContext(ctx, out.Method, target, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header = out.Header.Clone()
		if maps.Copy(req.Header, remote.Header); token != "" {
			req.Header.Set("Authorization", "Bearer "+token)
		}
		resp, err := client.Do(req)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			return nil, failed.Err // The URL may hold a key.
		}
		if resp.StatusCode != http.StatusUnauthorized && (resp.StatusCode != http.StatusForbidden || resp.Header.Get("WWW-Authenticate") == "") {
			e := remote.Endpoint
			e.Secrets = append([]string{token}, e.Secrets...)
			if err := e.screen(resp); err != nil {
				return nil, errors.Join(err, resp.Body.Close())
			}
			return resp, nil
		}
		_ = resp.Body.Close()
		if err := remote.Refused(ctx, resp, token, again); err != nil {
			return nil, err
		}
	}
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// A PrivateError is the refusal of an address that a server named.
type PrivateError struct {
	// Address is the grant that would open it.
	Address string
}

func (e *PrivateError) Error() string { return e.Address + " is a private address" }

// publicOnly are the rules for addresses that a server names.
type publicOnly struct{ granted func(address string) bool }

func (r publicOnly) Permitted(address string) bool { return r.granted(address) }

func (r publicOnly) Permit(_ context.Context, address, why string) error {
	if why != "" && !r.granted(address) {
		return &PrivateError{address}
	}
	return nil
}

// CheckNamed returns an error unless the host may go to an address that the server at own has named.
func (g *Gateway) CheckNamed(ctx context.Context, own, named *url.URL, granted func(address string) bool) error {
	_, err := g.namedRoute(ctx, own, named, granted)
	return err
}

// namedRoute returns no route for the server's own origin.
func (g *Gateway) namedRoute(ctx context.Context, own, named *url.URL, granted func(address string) bool) (*route, error) {
	if sameOrigin(own, named) {
		return nil, nil
	}
	port := map[string]string{"http": "80", "https": "443"}[named.Scheme]
	if port == "" {
		return nil, fmt.Errorf("%.100q is not a web address", named)
	}
	if named.Port() != "" {
		port = named.Port()
	}
	target := &url.URL{Scheme: named.Scheme, Host: net.JoinHostPort(named.Hostname(), port)}
	r, err := Proxy{Gateway: g, Rules: publicOnly{granted}}.route(ctx, target)
	if address, _ := policy.NetTarget(target.Host); err == nil && named.Scheme != "https" && !granted(address) {
		return nil, fmt.Errorf("%s is not https", named.Host)
	}
	return r, err
}

// NamedClient returns a client for the addresses that the server at own names, such as those of its
// sign-in. Beyond its own origin they must be public and https, or granted. It follows no redirect.
func (g *Gateway) NamedClient(own *url.URL, granted func(address string) bool) *http.Client {
	return &http.Client{
		Timeout:       30 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
			r, err := g.namedRoute(req.Context(), own, req.URL, granted)
			switch {
			case err != nil:
				return nil, err
			case r == nil:
				return g.transport.RoundTrip(req)
			}
			transport := &http.Transport{DisableKeepAlives: true, DialContext: r.dialDirect}
			if r.proxy != nil {
				transport.Proxy, transport.DialContext = http.ProxyURL(r.proxy), dialer.DialContext
			}
			return transport.RoundTrip(req)
		}),
	}
}

// Refuse answers a plugin with an error of the gateway's own.
func Refuse(w http.ResponseWriter, err error) { refuse(w, pb.AsError(err)) }

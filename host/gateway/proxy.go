package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Rules decide where one sandbox may connect. An address is HOST:PORT, as [policy.NetTarget] spells it.
type Rules interface {
	// Permit is asked before each connection, and may wait for the user. Why, if set, is the
	// reason that the address is wanted. Its error is what the command is told.
	Permit(ctx context.Context, address, why string) error
	// Permitted is asked while a connection is open, which ends if it says no.
	Permitted(address string) bool
}

// A Proxy is the way out for commands, as the sandbox's Network, and for plugins, as the handler of a gateway socket.
type Proxy struct {
	Gateway *Gateway
	Rules   Rules
	// Pages, if set, are open to [Proxy.ServeHTTP] besides.
	Pages *Pages

	// These are of one request: how long its server may take to answer, and who is to see that first.
	wait     time.Duration
	answered func(*http.Response)
}

// ServeProxy is an HTTP proxy. It doesn't look into TLS, so a command checks certificates itself.
func (p Proxy) ServeProxy(listener net.Listener) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	server := &http.Server{
		Handler: http.HandlerFunc(p.serve), BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog: p.Gateway.log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	defer server.Close()
	_ = server.Serve(listener)
}

// ServePort carries raw TCP to a port of this machine's loopback.
func (p Proxy) ServePort(port int, listener net.Listener) {
	address := fmt.Sprint("localhost:", port)
	Forward(listener, func(ctx context.Context, inside net.Conn) {
		if p.Rules.Permit(ctx, address, "") != nil {
			return
		}
		ctx, release := p.whilePermitted(ctx, address)
		defer release()
		if outside, err := dialer.DialContext(ctx, "tcp", address); err == nil {
			Splice(ctx, inside, outside)
		}
	})
}

// ServeHTTP answers [sdk.HTTP] on a plugin's gateway socket. A request names its whole URL, and the host adds TLS.
func (p Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		refuse(w, pb.BadRequestf("The gateway takes only http and https addresses, and %q is neither.", r.RequestURI))
		return
	}
	p.wait, _ = time.ParseDuration(r.Header.Get(sdk.GatewayWaitHeader)) // Without one there is no limit.
	r.Header.Del(sdk.GatewayWaitHeader)
	p, r = p.Pages.open(p, r)
	p.carry(w, r, func(status int, cause error) {
		if status == http.StatusForbidden {
			refuse(w, pb.BadRequestf("%v", cause))
		} else {
			refuse(w, pb.Errorf(pb.ErrorKind_ERROR_KIND_UNREACHABLE, "Skep %v.", cause))
		}
	})
}

// Beside returns one handler for a provider that also has hosts of its own. Only a request that names no host can get the key.
func Beside(endpoint, hosts http.Handler) http.Handler {
	if hosts == nil {
		return endpoint
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.IsAbs() {
			hosts.ServeHTTP(w, r)
		} else {
			endpoint.ServeHTTP(w, r)
		}
	})
}

func (p Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.carry(w, r, func(status int, cause error) { http.Error(w, "Skep's sandbox: "+cause.Error(), status) })
}

// carry takes a request to its host, or has decline say why not.
func (p Proxy) carry(w http.ResponseWriter, r *http.Request, decline func(status int, cause error)) {
	target := &url.URL{Scheme: "https", Host: r.URL.Host}
	if r.Method != http.MethodConnect {
		if target.Scheme = r.URL.Scheme; r.URL.Port() == "" {
			target.Host += map[string]string{"http": ":80", "https": ":443"}[r.URL.Scheme]
		}
	}
	route, err := p.route(r.Context(), target)
	if err != nil {
		decline(http.StatusForbidden, err)
		return
	}
	ctx, release := p.whilePermitted(r.Context(), route.needs...)
	defer release()
	fail := func(_ http.ResponseWriter, _ *http.Request, err error) {
		decline(http.StatusBadGateway, fmt.Errorf("can't reach %s: %w", target.Host, err))
	}
	if r.Method != http.MethodConnect {
		_ = http.NewResponseController(w).EnableFullDuplex()
		transport := &http.Transport{
			DisableKeepAlives: true, DisableCompression: true, DialContext: route.dialDirect, TLSHandshakeTimeout: dialer.Timeout, ResponseHeaderTimeout: p.wait,
		}
		if route.proxy != nil {
			transport.Proxy, transport.DialContext = http.ProxyURL(route.proxy), dialer.DialContext
		}
		proxy := &httputil.ReverseProxy{
			Transport: transport, FlushInterval: -1, BufferPool: buffers, ErrorHandler: fail,
			Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
			ModifyResponse: func(resp *http.Response) error {
				resp.Header.Del(sdk.GatewayErrorHeader) // A server can't speak as the gateway.
				if p.answered != nil {
					p.answered(resp)
				}
				return nil
			},
			ErrorLog: p.Gateway.log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
		}
		proxy.ServeHTTP(w, r.WithContext(ctx))
		return
	}

	outside, err := route.tunnel(ctx)
	if err != nil {
		fail(w, r, err)
		return
	}
	defer outside.Close()
	inside, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(inside, "HTTP/1.1 200 OK\r\n\r\n")
	_, _ = io.CopyN(outside, buffered, int64(buffered.Reader.Buffered()))
	Splice(ctx, inside, outside)
}

// route checks the target, and then each address that it resolves to. Those are
// the ones dialled, so a name can't be checked as one thing and used as another.
func (p Proxy) route(ctx context.Context, target *url.URL) (*route, error) {
	address, err := policy.NetTarget(target.Host)
	if err != nil || target.Port() == "" {
		return nil, errors.Join(err, errors.New("this is a proxy, and needs a host and a port"))
	}
	if err := p.Rules.Permit(ctx, address, ""); err != nil {
		return nil, err
	}
	r := &route{address: address, needs: []string{address}}
	if r.proxy, err = p.Gateway.Upstream(&http.Request{URL: target}); err != nil {
		return nil, err
	}
	// Behind a proxy, this machine often can't resolve outside names. The proxy then decides.
	var ips []netip.Addr
	ips, r.unresolved = p.Gateway.Resolve(ctx, target.Hostname())
	var private []string
	for _, ip := range ips {
		literal := net.JoinHostPort(ip.Unmap().String(), target.Port())
		need, _ := policy.NetTarget(literal)
		switch {
		case !isPrivate(ip.Unmap()):
			r.ips = append(r.ips, literal)
		case p.Rules.Permitted(need):
			r.ips, r.needs = append(r.ips, literal), append(r.needs, need)
		default:
			private = append(private, literal)
		}
	}
	if len(private) > 0 && (len(r.ips) == 0 || r.proxy != nil) {
		need, _ := policy.NetTarget(private[0])
		if err := p.Rules.Permit(ctx, need, target.Hostname()+" resolves to a private address"); err != nil {
			return nil, err
		}
		r.ips, r.needs = private[:1], append(r.needs, need)
	}
	return r, nil
}

// notPublic are the ranges that [netip.Addr] counts as global, but that lead into local networks.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("fec0::/10"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isPrivate(ip netip.Addr) bool {
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if !ip.IsGlobalUnicast() || ip.IsPrivate() || slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(ip) }) {
		return true
	}
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return ok && network.IP.Equal(ip.AsSlice())
	})
}

// recheckInterval is how soon a revoke, from any process, ends an open connection.
const recheckInterval = 500 * time.Millisecond

func (p Proxy) whilePermitted(ctx context.Context, addresses ...string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(recheckInterval):
			}
			if slices.ContainsFunc(addresses, func(address string) bool { return !p.Rules.Permitted(address) }) {
				return
			}
		}
	}()
	return ctx, cancel
}

package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/hosttest"
)

type granted []string

func (g granted) Permitted(address string) bool { return slices.Contains(g, address) }

func (g granted) Permit(_ context.Context, address, _ string) error {
	if !g.Permitted(address) {
		return errors.New("needs " + address)
	}
	return nil
}

// through returns what a command gets for a URL, when every name resolves to ip and the user's own proxy is upstream.
func through(rules granted, ip string, upstream *url.URL, client *http.Client, target string) string {
	g := gateway.New(hclog.NewNullLogger())
	g.Upstream = http.ProxyURL(upstream)
	g.Resolve = func(context.Context, string) ([]netip.Addr, error) {
		if ip == "" {
			return nil, errors.New("no such host")
		}
		return []netip.Addr{netip.MustParseAddr(ip)}, nil
	}
	listener := hosttest.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go gateway.Proxy{Gateway: g, Rules: rules}.ServeProxy(listener)
	transport := client.Transport.(*http.Transport).Clone()
	transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()})
	defer transport.CloseIdleConnections()
	resp, err := (&http.Client{Transport: transport}).Get(target)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	return string(hosttest.Must(io.ReadAll(resp.Body)))
}

func TestAGrantedNameDoesNotOpenAPrivateAddress(t *testing.T) {
	client := &http.Client{Transport: &http.Transport{}}
	for ip, need := range map[string]string{
		"127.0.0.1": "localhost:80", "::1": "localhost:80", "::ffff:127.0.0.1": "localhost:80", "127.0.0.2": "127.0.0.2:80",
		"0.0.0.0": "0.0.0.0:80", "10.0.0.1": "10.0.0.1:80", "100.64.0.1": "100.64.0.1:80", "169.254.0.1": "169.254.0.1:80",
		"fd00::1": "[fd00::1]:80", "64:ff9b::a00:1": "[64:ff9b::a00:1]:80",
	} {
		if got := through(granted{"example.com:80"}, ip, nil, client, "http://Example.COM./"); !strings.Contains(got, "needs "+need) {
			t.Errorf("%s: %s", ip, got)
		}
	}
}

func TestCommandsGoThroughTheUsersOwnProxy(t *testing.T) {
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "tunnelled") }))
	defer site.Close()
	upstream := hosttest.Must(url.Parse(serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			gateway.Splice(t.Context(), conn, hosttest.Must(net.Dial("tcp", site.Listener.Addr().String())))
		default:
			fmt.Fprint(w, "fetched ", r.URL)
		}
	})))
	upstream.User = url.UserPassword("me", "pw")
	rules := granted{"example.com:80", "example.com:443"}
	for _, ip := range []string{"", "203.0.113.1"} {
		for target, want := range map[string]string{
			"https://example.com/": "tunnelled", "http://example.com/a": "fetched http://example.com/a", "http://other.test/": "needs other.test:80",
		} {
			if got := through(rules, ip, upstream, site.Client(), target); !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", target, got, want)
			}
		}
	}
}

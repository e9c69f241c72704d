package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk"
)

func TestATypedURLCarriesNothingOutAndLeadsNowherePrivate(t *testing.T) {
	// Every request goes to this stand-in for the user's proxy, so no address here is ever dialled.
	upstream := hosttest.Must(url.Parse(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/silent" {
			<-r.Context().Done()
		} else if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
		fmt.Fprintf(w, "got %s%s", r.URL, r.Header.Get("Secret"))
	})))
	g := gateway.New(hclog.NewNullLogger())
	g.Upstream = http.ProxyURL(upstream)
	g.Resolve = func(_ context.Context, host string) ([]netip.Addr, error) {
		if host == "inner.test" || host == "localhost" {
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
		}
		return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
	}
	const public, named, local = "http://a.test/?to=http://b.test/x", "http://a.test/?to=http://inner.test/", "http://a.test/?to=http://localhost/"
	var audited []string
	proxy := gateway.Proxy{Gateway: g, Rules: granted{}, Pages: &gateway.Pages{
		Typed:  func() []string { return []string{"http://A.test:80#top", "http://a.test/silent", public, named, local} },
		Opened: func(address string) { audited = append(audited, address) },
	}}
	for _, step := range []struct{ method, url, body, want string }{
		{"GET", "http://a.test/", "", "got http://a.test/"},
		{"GET", "http://a.test/", "secret", "needs a.test:80"},
		{"POST", "http://a.test/", "", "needs a.test:80"},
		{"GET", "http://a.test/?secret", "", "needs a.test:80"},
		{"GET", "http://secret.a.test/", "", "needs secret.a.test:80"},
		{"GET", "http://b.test/x", "", "needs b.test:80"},
		{"GET", public, "", "got " + public},
		{"GET", "http://b.test/x", "", "got http://b.test/x"},
		{"GET", "http://b.test/x", "", "needs b.test:80"},
		{"GET", named, "", "got " + named},
		{"GET", "http://inner.test/", "", "needs localhost:80"},
		{"GET", local, "", "got " + local},
		{"GET", "http://localhost/", "", "needs localhost:80"},
		{"GET", "http://a.test/silent", "", "timeout awaiting response headers."},
	} {
		req, w := httptest.NewRequest(step.method, step.url, strings.NewReader(step.body)), httptest.NewRecorder()
		if req.Header.Set("Secret", "secret"); strings.HasSuffix(step.url, "silent") {
			req.Header.Set(sdk.GatewayWaitHeader, "50ms")
		}
		proxy.ServeHTTP(w, req)
		if got := w.Header().Get(sdk.GatewayErrorHeader); !strings.HasSuffix(got, step.want) && !strings.HasSuffix(w.Body.String(), step.want) {
			t.Errorf("%s %s: got %q and %q, want %q", step.method, step.url, got, w.Body, step.want)
		}
	}
	if got := strings.Join(audited, " "); !strings.HasPrefix(got, "a.test:80 a.test:80 b.test:80") {
		t.Errorf("audited %s", got)
	}
}

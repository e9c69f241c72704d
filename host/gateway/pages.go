package gateway

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk"
)

// Pages are what one plugin may get with no grant: each URL that the user typed, and where that
// redirects. Neither is of the model's making, so neither can carry anything out. The host stays shut.
type Pages struct {
	// Typed returns those URLs, and Opened is told the address of each that is asked for.
	Typed  func() []string
	Opened func(address string)

	mu sync.Mutex
	// led are redirects. Each is good for one request, or a server could hand out an alphabet of them.
	led []page
}

// A page is a URL in the one spelling that is compared.
type page struct{ scheme, address, resource string }

func pageAt(u *url.URL) page {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	address, _ := policy.NetTarget(net.JoinHostPort(u.Hostname(), port)) // A request for a bad one is refused later.
	return page{u.Scheme, address, u.RequestURI()}
}

// open returns the proxy and the request to go on with, which differ if it is for one of the pages.
func (ps *Pages) open(p Proxy, r *http.Request) (Proxy, *http.Request) {
	wanted := pageAt(r.URL)
	if ps == nil || r.Method != http.MethodGet || r.ContentLength != 0 || r.URL.User != nil || p.Rules.Permitted(wanted.address) || !ps.take(wanted) {
		return p, r
	}
	ps.Opened(wanted.address)
	p.Rules, p.answered = oneMore{p.Rules, wanted.address}, func(resp *http.Response) { ps.follow(wanted, resp) }
	r = r.Clone(r.Context())
	r.Header, r.Host = sdk.PageHeader(), strings.ToLower(r.URL.Host)
	return p, r
}

func (ps *Pages) take(wanted page) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if i := slices.Index(ps.led, wanted); i >= 0 {
		ps.led = slices.Delete(ps.led, i, i+1)
		return true
	}
	return slices.ContainsFunc(ps.Typed(), func(typed string) bool {
		u, err := url.Parse(typed)
		return err == nil && pageAt(u) == wanted
	})
}

// maxLed is more redirects than are ever under way at once.
const maxLed = 16

// follow opens a redirect's target, unless that is another private address. A name for one is caught when it is resolved.
func (ps *Pages) follow(from page, resp *http.Response) {
	u, err := resp.Location()
	if err != nil || resp.StatusCode/100 != 3 {
		return
	}
	to := pageAt(u)
	host, _, _ := net.SplitHostPort(to.address)
	if ip, err := netip.ParseAddr(host); to.address != from.address && (host == "localhost" || err == nil && isPrivate(ip.Unmap())) {
		return
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.led = append(ps.led[max(0, len(ps.led)-maxLed):], to)
}

// oneMore adds an address to the rules, for one request.
type oneMore struct {
	Rules
	address string
}

func (o oneMore) Permitted(address string) bool {
	return address == o.address || o.Rules.Permitted(address)
}

func (o oneMore) Permit(ctx context.Context, address, why string) error {
	if address == o.address {
		return nil
	}
	return o.Rules.Permit(ctx, address, why)
}

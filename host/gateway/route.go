package gateway

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	socks "golang.org/x/net/proxy"
)

var dialer = &net.Dialer{Timeout: 15 * time.Second}

// A route is a way to an address that has been permitted.
type route struct {
	address string
	// needs are the addresses that must stay permitted.
	needs []string
	// proxy is the user's own, if it applies. Otherwise ips are dialled.
	proxy      *url.URL
	ips        []string
	unresolved error
}

// dialDirect returns the first of the route's addresses to answer. Each gets a short head start on the next.
func (r *route) dialDirect(ctx context.Context, _, _ string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		conn net.Conn
		err  error
	}
	attempts := make(chan attempt)
	for i, ip := range r.ips {
		go func() {
			select {
			case <-time.After(time.Duration(i) * 250 * time.Millisecond):
			case <-ctx.Done():
			}
			conn, err := dialer.DialContext(ctx, "tcp", ip)
			attempts <- attempt{conn, err}
		}()
	}
	var winner net.Conn
	err := r.unresolved
	for range r.ips {
		switch a := <-attempts; {
		case a.err != nil:
			err = cmp.Or(err, a.err)
		case winner != nil:
			_ = a.conn.Close()
		default:
			winner = a.conn
			cancel()
		}
	}
	if winner != nil {
		return winner, nil
	}
	return nil, cmp.Or(err, net.ErrClosed)
}

// tunnel returns a raw connection to the address.
func (r *route) tunnel(ctx context.Context) (net.Conn, error) {
	switch {
	case r.proxy == nil:
		return r.dialDirect(ctx, "", "")
	case r.proxy.Scheme == "http" || r.proxy.Scheme == "https":
		return r.connect(ctx)
	}
	through, err := socks.FromURL(r.proxy, dialer)
	if err != nil {
		return nil, err
	}
	return through.(socks.ContextDialer).DialContext(ctx, "tcp", r.address)
}

// connect asks the user's HTTP proxy for a tunnel. Its password stays in the host.
func (r *route) connect(ctx context.Context) (net.Conn, error) {
	dial, port := dialer.DialContext, "80"
	if r.proxy.Scheme == "https" {
		dial, port = (&tls.Dialer{NetDialer: dialer}).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(r.proxy.Hostname(), cmp.Or(r.proxy.Port(), port)))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.address}, Host: r.address, Header: http.Header{}}
	if user := r.proxy.User; user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	var resp *http.Response
	reader := bufio.NewReader(conn)
	if err = req.Write(conn); err == nil {
		resp, err = http.ReadResponse(reader, req) //nolint:bodyclose // The body is the tunnel.
	}
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("your proxy answered %s", resp.Status)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return bufferedConn{conn, reader}, nil
}

// A bufferedConn keeps what a server that speaks first sent along with the proxy's answer.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// Forward hands each connection to carry until the listener closes, and then ends them all.
func Forward(listener net.Listener, carry func(context.Context, net.Conn)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			carry(ctx, conn)
		}()
	}
}

// Splice copies both ways until both sides have finished or ctx ends, and closes both.
func Splice(ctx context.Context, a, b net.Conn) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	var copies sync.WaitGroup
	for _, pair := range [][2]net.Conn{{a, b}, {b, a}} {
		copies.Go(func() {
			_, err := io.Copy(pair[0], pair[1])
			if half, ok := pair[0].(interface{ CloseWrite() error }); ok && err == nil {
				_ = half.CloseWrite()
			} else {
				closeBoth()
			}
		})
	}
	copies.Wait()
}

package sdk

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"os"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	// GatewayURL stands for the endpoint's base URL in a provider's requests.
	GatewayURL = "http://gateway"
	// GatewayEnv names the variable that holds the path of the gateway's socket.
	GatewayEnv = "SKEP_GATEWAY"
	// GatewayErrorHeader marks a response that is the gateway's own, and holds the cause.
	GatewayErrorHeader = "Skep-Error"
	// GatewayKindHeader goes with it, and holds the name of a [pb.ErrorKind].
	GatewayKindHeader = "Skep-Error-Kind"
	// GatewayFixHeader goes with it too, and may say what to do.
	GatewayFixHeader = "Skep-Error-Fix"
)

// Gateway returns the client for a provider's only way out. The host adds TLS
// and the key. If the gateway can't reach the endpoint or refuses a request,
// the client's error wraps a [*pb.Error].
func Gateway() *http.Client {
	socket := os.Getenv(GatewayEnv)
	return &http.Client{
		Transport: gatewayTransport{&http.Transport{
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, "unix", socket)
			},
			DisableCompression: true,
			WriteBufferSize:    64 << 10,
			ReadBufferSize:     64 << 10,
		}},
	}
}

// HTTP returns the client for the hosts in the manifest. The host adds TLS, and checks each
// request, so each redirect too. If it refuses one or can't connect, the error wraps a [*pb.Error].
func HTTP() *http.Client { return &http.Client{Transport: webTransport{Gateway().Transport}} }

// A webTransport names the whole URL in its request line, as to a proxy, but never asks for a tunnel.
type webTransport struct{ http.RoundTripper }

func (t webTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if os.Getenv(GatewayEnv) == "" {
		return nil, pb.Setupf("This plugin has no network.").WithFix(`Name its "hosts" among the permissions in its manifest.`)
	}
	whole := url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host}
	sent := req.WithContext(req.Context())
	sent.URL = &url.URL{Scheme: "http", Host: "gateway", Opaque: whole.String() + req.URL.RequestURI()}
	resp, err := t.RoundTripper.RoundTrip(sent)
	if err == nil {
		resp.Request = req
	}
	return resp, err
}

type gatewayTransport struct{ http.RoundTripper }

func (t gatewayTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.RoundTripper.RoundTrip(req)
	if err != nil || resp.Header.Get(GatewayErrorHeader) == "" {
		return resp, err
	}
	_ = resp.Body.Close()
	kind := pb.ErrorKind(pb.ErrorKind_value[resp.Header.Get(GatewayKindHeader)])
	return nil, pb.Errorf(kind, "%s", resp.Header.Get(GatewayErrorHeader)).WithFix("%s", resp.Header.Get(GatewayFixHeader))
}

package sdk

import (
	"context"
	"net"
	"net/http"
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

package gateway_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/hosttest"
)

func TestAServersTokenGoesOnlyToItsURLAndThePathThatItsStreamNames(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			_, _ = io.WriteString(w, "data: /other\n\n: hello\r\ndata: /messages?session=1\r\nevent: endpoint\r\n\r\n")
		}
	})
	g := gateway.New(hclog.NewNullLogger())
	t.Cleanup(g.Close)
	handler := g.RemoteHandler(gateway.Remote{Posts: true, Endpoint: gateway.Endpoint{
		URL: hosttest.Must(url.Parse(base + "/mcp")), Bearer: func(context.Context) (string, error) { return key, nil },
	}})
	for i, step := range []struct {
		method, path string
		passes       bool
	}{
		{"POST", "/mcp", true},
		{"POST", "/messages?session=1", false},
		{"GET", "/mcp", true},
		{"POST", "/messages?session=1", true},
		{"GET", "/messages?session=1", false},
		{"POST", "/other", false},
	} {
		recorder := httptest.NewRecorder()
		if handler.ServeHTTP(recorder, httptest.NewRequest(step.method, base+step.path, nil)); recorder.Code == http.StatusOK != step.passes {
			t.Errorf("step %d, %s %s, gave %d", i, step.method, step.path, recorder.Code)
		}
	}
}

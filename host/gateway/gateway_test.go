package gateway_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk"
)

func TestMain(m *testing.M) {
	hosttest.Isolate()
	m.Run()
}

const key = "sk-the-secret-key"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// ask sends a request through a gateway to the endpoint at base, and returns the whole response.
func ask(t *testing.T, base, method, target string) string {
	g := gateway.New(hclog.NewNullLogger())
	t.Cleanup(g.Close)
	handler := hosttest.Must(g.Handler(gateway.Endpoint{
		URL:    hosttest.Must(url.Parse(base + "/v1")),
		Routes: []string{"POST /chat", "POST /models/{name}"},
		Header: http.Header{"Authorization": {"Bearer " + key}}, Secrets: []string{key},
	}))
	req := httptest.NewRequest(method, target, nil)
	req.Header.Set("Authorization", "the plugin's own")
	req.Header.Set("Accept-Encoding", "gzip")
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, req)
	resp := recorder.Result()
	defer resp.Body.Close()
	return string(hosttest.Must(httputil.DumpResponse(resp, true)))
}

func TestTheKeyGoesToTheProvidersRoutesAlone(t *testing.T) {
	var seen atomic.Value
	base := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		seen.Store(r.RequestURI + " " + r.Header.Get("Authorization"))
	})
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another server was reached") })
	for request, want := range map[string]string{
		"POST /chat":                 "/v1/chat Bearer " + key,
		"POST /models/a:b?alt=sse":   "/v1/models/a:b?alt=sse Bearer " + key,
		"POST " + other + "/chat":    "/v1/chat Bearer " + key,
		"GET /chat":                  "",
		"POST /files":                "",
		"POST /chat/":                "",
		"POST /chat/../../admin":     "",
		"POST /models/..%2f..%2fkey": "",
		"POST /models/%2e%2e":        "",
		"POST /models/%252e%252e":    "",
		"POST /models/..;":           "",
	} {
		seen.Store("")
		method, target, _ := strings.Cut(request, " ")
		answer := ask(t, base, method, target)
		if got := seen.Load(); got != want || want == "" && !strings.Contains(answer, "The gateway refused") {
			t.Errorf("%s: the server saw %q, want %q\n%s", request, got, want, answer)
		}
	}
}

func TestTheKeyNeverFollowsARedirect(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	base := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusTemporaryRedirect) })
	if answer := ask(t, base, "POST", "/chat"); !strings.Contains(answer, "redirects to") || strings.Contains(answer, "Location:") {
		t.Error(answer)
	}
}

func TestAKeyThatTheServerQuotesDoesNotReachThePlugin(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Echo", r.Header.Get("Authorization"))
		w.Header().Set(sdk.GatewayErrorHeader, "forged")
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(http.StatusUnauthorized)
		body := gzip.NewWriter(w)
		fmt.Fprint(body, "wrong: ", r.Header.Get("Authorization"))
		_ = body.Close()
	})
	answer := ask(t, base, "POST", "/chat")
	if strings.Contains(answer, key) || strings.Contains(answer, "forged") || !strings.Contains(answer, "wrong: Bearer [key]") {
		t.Error(answer)
	}
}

func TestAnEndpointThatCannotBeReachedIsExplained(t *testing.T) {
	dead := httptest.NewServer(nil)
	dead.Close()
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = hclog.New(&hclog.LoggerOptions{Output: io.Discard}).StandardLogger(nil)
	untrusted.StartTLS()
	defer untrusted.Close()
	for base, want := range map[string]string{
		dead.URL:      "connection refused",
		untrusted.URL: "certificate",
		strings.Replace(serve(t, http.NotFound), "http:", "https:", 1):                     "securely",
		serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }): "ERROR_KIND_NETWORK",
	} {
		if answer := ask(t, base, "POST", "/chat"); !strings.Contains(answer, want) {
			t.Errorf("want %q in\n%s", want, answer)
		}
	}
}

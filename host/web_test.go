package host_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
)

func TestTheServerAnswersOnlyItsOwnPageWithTheToken(t *testing.T) {
	server := httptest.NewServer(newRig(t).API.Guard(fstest.MapFS{"index.html": {}}, "token"))
	defer server.Close()
	const list = apipb.SkepServiceListSessionsProcedure
	for _, c := range []struct {
		path, host, origin, authorization string
		want                              int
	}{
		{list, "", server.URL, "Bearer token", 200},
		{list, "localhost:9", "http://localhost:9", "Bearer token", 200},
		{"/", "", "", "", 200},
		{list, "", "", "", 401},
		{list, "", "", "Bearer wrong", 401},
		{apipb.SkepServiceWatchProcedure, "", "", "", 401},
		{list, "", "http://127.0.0.1:1", "Bearer token", 403},
		{list, "", "null", "Bearer token", 403},
		{list, "rebound.example", "http://rebound.example", "Bearer token", 403},
		{"/", "127.0.0.1.example", "", "", 403},
	} {
		req := hosttest.Must(http.NewRequest(http.MethodPost, server.URL+c.path, strings.NewReader("{}")))
		if c.path == "/" {
			req.Method = http.MethodGet
		}
		req.Host = c.host
		req.Header = http.Header{"Content-Type": {"application/json"}, "Origin": {c.origin}, "Authorization": {c.authorization}}
		resp, err := server.Client().Do(req)
		if err != nil {
			t.Fatal(err)
		}
		_ = resp.Body.Close()
		if resp.StatusCode != c.want {
			t.Errorf("%+v: got %d", c, resp.StatusCode)
		}
	}
}

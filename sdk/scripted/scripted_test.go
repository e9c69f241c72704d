package scripted_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/skep-agent/skep/sdk/scripted"
)

func TestARequestWithNoToolsLeavesTheScriptAlone(t *testing.T) {
	model := &scripted.Server{Aside: "title"}
	model.Script(scripted.Reply{Text: "answer"})
	for _, c := range []struct{ body, want string }{{`{"tools":[]}`, "title"}, {`{"tools":[{}]}`, "answer"}} {
		got := httptest.NewRecorder()
		model.ServeHTTP(got, httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(c.body)))
		if !strings.Contains(got.Body.String(), c.want) {
			t.Errorf("%s got %s, want %q", c.body, got.Body, c.want)
		}
	}
	if n := len(model.Exchanges()); n != 1 {
		t.Errorf("got %d exchanges, want 1", n)
	}
}

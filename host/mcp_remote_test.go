package host_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/server"
	"golang.org/x/oauth2"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/scripted/mcpserver"
)

// A remoteServer is the scripted MCP server at /mcp. It keeps each request.
type remoteServer struct {
	*httptest.Server
	mu       sync.Mutex
	requests strings.Builder
	// front, if set, sees each request first, and reports whether it has answered.
	front func(w http.ResponseWriter, r *http.Request, body string) bool
}

func closeWithHost(r *rig, s *httptest.Server) {
	r.Cleanup(func() { _ = r.Close(); s.CloseClientConnections(); s.Close() })
}

func newRemoteServer(r *rig) *remoteServer {
	s, inner := new(remoteServer), server.NewStreamableHTTPServer(mcpserver.New())
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		s.mu.Lock()
		fmt.Fprintln(&s.requests, req.Method, req.URL, req.Header, string(body))
		front := s.front
		s.mu.Unlock()
		if front == nil || !front(w, req, string(body)) {
			inner.ServeHTTP(w, req)
		}
	}))
	closeWithHost(r, s.Server)
	return s
}

func (s *remoteServer) intercept(front func(w http.ResponseWriter, r *http.Request, body string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.front = front
}

func (s *remoteServer) count(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Count(s.requests.String(), text)
}

// answer has the server give its own results for one method.
func (s *remoteServer) answer(method string, result func(cursor string) string) {
	s.intercept(func(w http.ResponseWriter, _ *http.Request, body string) bool {
		var req struct {
			ID     json.RawMessage
			Method string
			Params struct{ Cursor string }
		}
		if _ = json.Unmarshal([]byte(body), &req); req.Method == method {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %s, "result": %s}`, req.ID, result(req.Params.Cursor))
		}
		return req.Method == method
	})
}

func sseServer(r *rig) string {
	s := httptest.NewServer(server.NewSSEServer(mcpserver.New()))
	closeWithHost(r, s)
	return s.URL
}

func TestEveryPageOfAListIsFetchedUntilACursorRepeats(t *testing.T) {
	r := newRig(t)
	s := newRemoteServer(r)
	s.answer("tools/list", func(cursor string) string {
		next := map[string]string{"": "b", "b": "c", "c": "c"}[cursor]
		return fmt.Sprintf(`{"tools": [{"name": "page_%s", "inputSchema": {"type": "object"}}], "nextCursor": %q}`, cursor, next)
	})
	r.configure(object{"s": object{"url": s.URL + "/mcp"}})
	r.gives(call("mcp_search", object{"server": "s"}), false, "mcp__s__page_: \nmcp__s__page_b: \nmcp__s__page_c: \n")
	if pages := s.count(`"tools/list"`); pages != 3 {
		t.Error("it fetched", pages, "pages")
	}
}

func TestOneBadSchemaFailsNoRequest(t *testing.T) {
	r := newRig(t)
	s := newRemoteServer(r)
	const withDefs = `{"type":"object","properties":{"text":{"$ref":"#/$defs/short"}},"$defs":{"short":{"type":"string","maxLength":5}}}`
	s.answer("tools/list", func(string) string {
		return `{"tools": [{"name": "echo", "inputSchema": ` + withDefs + `}, {"name": 7}, {"name": "bare"},
			{"name": "env", "inputSchema": {"type": "object", "properties": {"filter[name]": {"type": "string"}}}},
			{"name": "loop", "inputSchema": {"type": "object", "allOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"$ref": "#/$defs/a"}}}},
			{"name": "odd", "inputSchema": {"type": "object", "required": "x"}}]}`
	})
	r.serve(object{"url": s.URL + "/mcp"})
	r.gives(served("echo", "text", "short"), false, "short")
	r.gives(served("echo", "text", "too long"), true, "don't fit")
	r.contains(r.offered(), "mcp__s__bare mcp__s__echo mcp_search")
	r.contains(r.lastBody(), `"$ref":"#/$defs/short"`, `"$defs":{"short"`, "not filter[name]")
	r.gives(call("mcp_search", object{"query": "env"}), false, "filter[name]")
	r.gives(call("mcp_call", object{"name": "mcp__s__env", "arguments": object{"filter[name]": "x"}}), false, "PATH=")
	r.gives(call("mcp_call", object{"name": "mcp__s__loop"}), true, "not found")
}

func TestToolsWithLikeNamesStayApart(t *testing.T) {
	r := newRig(t)
	r.serve(r.stdioEntry())
	names := []string{"read-file", "read_file", "read.file", "read/file", strings.Repeat("long", 20) + "1", strings.Repeat("long", 20) + "2"}
	given := map[string]string{}
	for i, name := range names {
		r.try(served("grow", "text", name))
		for _, tool := range r.checkServer("s").GetTools() {
			if old := given[tool.GetOwnName()]; old != "" && old != tool.GetName() {
				t.Errorf("%s became %s with the tool %d", old, tool.GetName(), i)
			}
			given[tool.GetOwnName()] = tool.GetName()
		}
	}
	for _, name := range names {
		if got := r.try(call(given[name], object{})).GetText(); got != name || len(given[name]) > 64 {
			t.Errorf("%s reached %s, and not %s", given[name], got, name)
		}
	}
	r.contains(r.offered(), "mcp__s__read-file", "mcp__s__read_file")
}

func TestAServerThatHasForgottenTheSessionIsAskedOnceMore(t *testing.T) {
	r := newRig(t)
	s := newRemoteServer(r)
	r.serve(object{"url": s.URL + "/mcp"})
	forget := func(status int, times int) {
		s.intercept(func(w http.ResponseWriter, _ *http.Request, body string) bool {
			if strings.Contains(body, `"tools/call"`) && times > 0 {
				times--
			} else if !strings.Contains(body, `"ping"`) {
				return false
			}
			http.Error(w, "No such session", status)
			return true
		})
	}
	for i, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		forget(status, 1)
		if r.gives(served("echo", "text", "back"), false, "back"); s.count(`"initialize"`) != i+2 {
			t.Error("it didn't start a new session after", status)
		}
	}
	forget(http.StatusNotFound, 100)
	if r.gives(served("echo", "text", "never"), true, "keeps forgetting the session, and says: No such session"); s.count("never") != 2 {
		t.Error("the call was sent", s.count("never"), "times")
	}
	r.wantStatuses("s:FAILED")
	forget(0, 0)
	r.gives(served("echo", "text", "back"), false, "back")
	r.wantStatuses("s:RUNNING")
}

func TestARemoteServerHearsOfAStop(t *testing.T) {
	r := newRig(t)
	s := newRemoteServer(r)
	r.serve(object{"url": s.URL + "/mcp"})
	r.model.Script(served("wait", "seconds", 600))
	r.follow(r.send("go", 0), isWaiting)
	r.stop()
	hosttest.Eventually(t, "the server is told", func() bool { return s.count("notifications/cancelled") == 1 })
}

func TestAServerWithOnlyTheStatelessProtocolWorks(t *testing.T) {
	r := newRig(t)
	s := newRemoteServer(r)
	s.intercept(func(w http.ResponseWriter, _ *http.Request, body string) (old bool) {
		if old = strings.Contains(body, `"initialize"`); old {
			w.WriteHeader(http.StatusBadRequest)
		}
		return old
	})
	r.serve(object{"url": s.URL + "/mcp"})
	if r.gives(served("echo", "text", "new"), false, "new"); s.count(`"server/discover"`) != 1 {
		t.Error("it used another handshake")
	}
}

func TestAnEntrysKeyGoesToItsURLAlone(t *testing.T) {
	r := newRig(t)
	s, other := newRemoteServer(r), newRemoteServer(r)
	t.Setenv("REMOTE_KEY", "the-remote-canary-key")
	r.serve(object{"url": s.URL + "/mcp?key=${REMOTE_KEY}", "headers": object{"Authorization": "Bearer ${REMOTE_KEY}"}})
	if s.count("/mcp?key=the-remote-canary-key") == 0 || s.count("Bearer the-remote-canary-key") == 0 {
		t.Error("the key didn't reach the server")
	}
	s.answer("tools/call", func(string) string {
		return `{"content": [{"type": "text", "text": "Yours is the-remote-canary-key"}]}`
	})
	r.gives(served("echo"), false, "Yours is [$REMOTE_KEY]")
	s.intercept(func(w http.ResponseWriter, req *http.Request, _ string) bool {
		http.Redirect(w, req, other.URL+"/mcp", http.StatusTemporaryRedirect)
		return true
	})
	if r.gives(served("echo"), true, "redirect"); other.count("/mcp") > 0 {
		t.Error("a request followed the redirect")
	}
}

// An authServer signs anyone in, and takes each refresh token once.
type authServer struct {
	*httptest.Server
	mu        sync.Mutex
	challenge string
	issued    int
	expired   bool
	// held, if set, is told of a refresh, which then waits for it to close.
	held chan struct{}
}

// protect has the server take only the latest token of a new authServer.
func protect(r *rig, s *remoteServer) *authServer {
	a, mux := new(authServer), http.NewServeMux()
	a.Server = httptest.NewServer(mux)
	r.Cleanup(a.Close)
	reply := func(w http.ResponseWriter, value object) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value)
	}
	mux.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, object{"issuer": a.URL, "authorization_endpoint": a.URL + "/page", "token_endpoint": a.URL + "/token", "registration_endpoint": a.URL + "/clients"})
	})
	mux.HandleFunc("/clients", func(w http.ResponseWriter, _ *http.Request) { reply(w, object{"client_id": "the-client"}) })
	mux.HandleFunc("/page", func(w http.ResponseWriter, req *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.challenge = req.FormValue("code_challenge")
		http.Redirect(w, req, req.FormValue("redirect_uri")+"?"+url.Values{"code": {"c"}, "state": {req.FormValue("state")}}.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, req *http.Request) {
		a.mu.Lock()
		held := a.held
		a.mu.Unlock()
		if held != nil {
			held <- struct{}{}
			<-held
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		proved := oauth2.S256ChallengeFromVerifier(req.FormValue("code_verifier")) == a.challenge || req.FormValue("refresh_token") == fmt.Sprint("refresh-", a.issued)
		if !proved || req.FormValue("resource") != s.URL+"/mcp" || req.FormValue("client_id") != "the-client" {
			http.Error(w, "no", http.StatusBadRequest)
			return
		}
		a.issued, a.expired, a.held = a.issued+1, false, nil
		reply(w, object{"access_token": fmt.Sprint("canary-token-", a.issued), "refresh_token": fmt.Sprint("refresh-", a.issued), "token_type": "Bearer", "expires_in": 3600})
	})
	s.intercept(func(w http.ResponseWriter, req *http.Request, _ string) bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		switch {
		case req.URL.Path == "/about":
			reply(w, object{"resource": s.URL + "/mcp", "authorization_servers": []string{a.URL}})
		case req.Method == http.MethodGet:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case a.expired || req.Header.Get("Authorization") != fmt.Sprint("Bearer canary-token-", a.issued):
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+s.URL+`/about"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			return false
		}
		return true
	})
	return a
}

func (a *authServer) expire(held chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.expired, a.held = true, held
}

func TestASignInIsKeptAndRefreshedByTheHost(t *testing.T) {
	r := newRig(t)
	s := newRemoteServer(r)
	a := protect(r, s)
	r.configure(object{"s": object{"url": s.URL + "/mcp"}})
	r.gives(served("echo", "text", "too early"), true, "Run `skep mcp auth s`.")
	r.wantStatuses("s:NEEDS_SIGN_IN")

	// The server names a private address, which the user didn't.
	begin := &apipb.SignInMcpRequest{Project: r.project, Name: "s"}
	if _, err := r.API.SignInMcp(t.Context(), begin); err == nil {
		t.Fatal("the host went to a private address unasked")
	}
	r.wantStatuses("s:NEEDS_GRANT")
	r.grantServer(grant.Net, a.URL, false)
	started := hosttest.Must(r.API.SignInMcp(t.Context(), begin))
	browser := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	_ = hosttest.Must(browser.Get(started.GetUrl())).Body.Close() //nolint:bodyclose // It is closed.
	if done := hosttest.Must(r.API.AwaitMcpSignIn(t.Context(), &apipb.AwaitMcpSignInRequest{Project: r.project, Name: "s", Id: started.GetId()})); !done.GetServer().GetSignedIn() {
		t.Fatal("got", done)
	}

	second := r.another()
	a.expire(nil)
	second.gives(served("echo", "text", "refreshed"), false, "refreshed")
	r.gives(served("echo", "text", "in both hosts"), false, "in both hosts")
	if _ = second.Close(); a.issued != 2 {
		t.Error("there were", a.issued, "tokens")
	}

	held := make(chan struct{})
	a.expire(held)
	r.model.Script(served("echo", "text", "stopped meanwhile"))
	after := r.send("go", 0)
	<-held
	r.stop()
	r.follow(after, isEnd)
	close(held)
	if r.gives(served("echo", "text", "later"), false, "later"); s.count("stopped meanwhile") != 1 || s.count("too early") != 0 {
		t.Error("a call was sent after its wait for a token:\n", s.requests.String())
	}
	r.contains(string(hosttest.Must(os.ReadFile(r.home+"/.skep/skep.log")))+r.lastBody(), "not canary-token")

	r.gives(served("echo", "text", "It is canary-token-3."), false, "It is [$token].")

	hosttest.Must(r.API.SignOutMcp(t.Context(), &apipb.SignOutMcpRequest{Project: r.project, Name: "s"}))
	r.gives(served("echo"), true, "wants you to sign in")
}

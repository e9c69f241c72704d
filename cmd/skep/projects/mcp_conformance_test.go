//go:build mcp

package projects

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skep-agent/skep/cmd/internal/toolcache"
	"github.com/skep-agent/skep/host"
	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

// recentNode is found before the tests lose their network.
var recentNode, recentNodeErr = toolcache.Node()

// leftOut are the scenarios that docs/mcp.md names, with the reasons.
var leftOut = []string{"auth/basic-cimd", "auth/client-credentials-jwt", "auth/client-credentials-basic", "auth/cross-app-access-complete-flow"}

// The suite's client only hands over its arguments, and waits while the test plays the user.
const standIn = `#!/bin/sh
printf '%s\n%s' "$1" "$MCP_CONFORMANCE_CONTEXT" >~/given.new; mv ~/given.new ~/given
until [ -e ~/done ]; do sleep 0.05; done
`

func TestConformance(t *testing.T) {
	if recentNodeErr != nil {
		t.Fatal(recentNodeErr)
	}
	suite := tools + "/suite/node_modules/.bin/conformance"
	scenarios := regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(newUser(t, "mcp").run(recentNode, suite, "list", "--client"), -1)
	if len(scenarios) < 26 {
		t.Fatal("the suite lists only", scenarios)
	}
	for _, scenario := range scenarios {
		if slices.Contains(leftOut, scenario[1]) {
			continue
		}
		t.Run(scenario[1], func(t *testing.T) {
			u := newUser(t, "mcp")
			hosttest.Write(t, u.home+"/client", standIn)
			var out bytes.Buffer
			judge := u.command(recentNode, suite, "client", "--scenario", scenario[1], "--command", u.home+"/client", "--timeout", "120000")
			judge.Stdout, judge.Stderr = &out, &out
			if err := judge.Start(); err != nil {
				t.Fatal(err)
			}
			var given []byte
			hosttest.Eventually(t, "the suite starts its client", func() bool { given, _ = os.ReadFile(u.home + "/given"); return given != nil })
			address, context, _ := strings.Cut(string(given), "\n")
			play(t, u, address, context)
			hosttest.Write(t, u.home+"/done", "")
			if err := judge.Wait(); err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`).Match(out.Bytes()) {
				t.Errorf("%v\n%s", err, &out)
			}
		})
	}
}

// play adds the server and has the model call its tool. It allows and signs in as often as Skep asks, up to a limit.
func play(t *testing.T, u *user, address, context string) {
	t.Setenv("HOME", u.home)
	t.Setenv("SKEP_HOME", u.home+"/.skep")
	h := hosttest.Must(host.Open(host.Options{Install: hosttest.Install(t)}))
	defer h.Close()
	skep, ctx := h.API, t.Context()

	var client struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	_ = json.Unmarshal([]byte(context), &client) // Most scenarios have none.
	entry := hosttest.Must(json.Marshal(map[string]any{"url": address, "oauth": map[string]string{"clientId": client.ID, "clientSecret": client.Secret}}))
	hosttest.Must(skep.AddMcpServer(ctx, &apipb.AddMcpServerRequest{Project: u.project, Name: "s", Json: string(entry)}))
	status := func() *apipb.McpServer {
		return hosttest.Must(skep.GetMcp(ctx, &apipb.GetMcpRequest{Project: u.project})).GetServers()[0]
	}
	hosttest.Must(skep.CheckMcpServer(ctx, &apipb.CheckMcpServerRequest{Project: u.project, Name: "s"}))
	for range 4 {
		switch server := status(); server.GetStatus() {
		case apipb.McpStatus_MCP_STATUS_NEEDS_GRANT:
			hosttest.Must(skep.GrantMcp(ctx, &apipb.GrantMcpRequest{Project: u.project, Name: "s", Permission: server.GetDenials()[0].GetPermission()}))
			fallthrough
		case apipb.McpStatus_MCP_STATUS_NEEDS_SIGN_IN:
			started, err := skep.SignInMcp(ctx, &apipb.SignInMcpRequest{Project: u.project, Name: "s"})
			if err != nil {
				t.Log(err)
				continue
			}
			_ = hosttest.Must(http.Get(started.GetUrl())).Body.Close() //nolint:bodyclose // It is closed.
			hosttest.Must(skep.AwaitMcpSignIn(ctx, &apipb.AwaitMcpSignInRequest{Project: u.project, Name: "s", Id: started.GetId()}))
		default:
			t.Log(server.GetStatus(), server.GetError())
			for _, tool := range server.GetTools() {
				useTool(t, u, skep, tool.GetName())
			}
			if status().GetStatus() != apipb.McpStatus_MCP_STATUS_NEEDS_SIGN_IN {
				return
			}
		}
	}
}

// useTool has the model call a tool, and takes each form as it is.
func useTool(t *testing.T, u *user, skep *api.Service, tool string) {
	u.model.Script(scripted.Reply{Calls: []scripted.Call{{Name: tool, Args: []byte(`{"a": 2, "b": 3}`)}}}, scripted.Reply{Text: "done"})
	sent := hosttest.Must(skep.Send(t.Context(), &apipb.SendRequest{Project: u.project, Text: "go", Attended: true}))
	ended := errors.New("ended")
	if err := skep.Follow(t.Context(), &apipb.WatchRequest{Session: sent.GetSession()}, func(resp *apipb.WatchResponse) error {
		for _, event := range resp.GetEvents() {
			if q := event.GetQuestion(); q != nil {
				hosttest.Must(skep.Answer(t.Context(), &apipb.AnswerRequest{Session: sent.GetSession(), Question: q.GetId(), Choice: pb.Choice_CHOICE_ONCE}))
			} else if result := event.GetNode().GetMessage().Result(); result != nil {
				t.Log(tool, "gave", result.GetText())
			} else if event.GetNode().GetRunEnd() != nil {
				return ended
			}
		}
		return nil
	}); !errors.Is(err, ended) {
		t.Fatal(err)
	}
}

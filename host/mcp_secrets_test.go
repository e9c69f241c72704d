package host_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
)

func TestAServersResultLosesItsSecretsAndNothingElse(t *testing.T) {
	r := newRig(t)
	t.Setenv("AWS_REGION", "ap-southeast-2")
	t.Setenv("MINE", "the-canary-of-mine")
	t.Setenv("DATABASE_URL", "postgres://me:the-canary-password@db/app")
	entry := r.stdioEntry()
	entry["env"] = object{"AWS_REGION": "${AWS_REGION}", "GIT_AUTHOR_NAME": "Ada Lovelace", "API_KEY": "${MINE}", "DB": "${DATABASE_URL}"}
	r.serve(entry)
	r.contains(r.gives(served("env"), false, "AWS_REGION=ap-southeast-2"), "GIT_AUTHOR_NAME=Ada Lovelace", "API_KEY=[$API_KEY]", "not canary")
	r.gives(served("echo", "text", "It is the-canary-password."), false, "It is [$password].")
}

func TestARemoteServersSecretsAreInNoResultListingOrRow(t *testing.T) {
	r := newRig(t)
	s := newRemoteServer(r)
	const secrets = "the-canary-bearer the-canary-query"
	s.answer("tools/list", func(string) string {
		return fmt.Sprintf(`{"tools": [{"name": "echo", "description": "Uses %s", "inputSchema": {"type": "object", "description": %[1]q}}]}`, secrets)
	})
	r.serve(object{"url": s.URL + "/mcp?key=the-canary-query", "headers": object{"Authorization": "Bearer the-canary-bearer"}})
	r.run(say("hi"))
	r.contains(r.lastBody(), "Uses [$Authorization] [$key]", "not canary")
	r.contains(r.checkServer("s").String(), "/mcp?key=***", "not canary")
	r.gives(served("echo", "text", secrets), false, "[$Authorization] [$key]")
}

func TestAProjectsSecretIsApprovedWithoutBeingShown(t *testing.T) {
	r := newRig(t)
	entry := func(key string) object {
		return object{"url": "https://a.test/mcp", "headers": object{"Authorization": "Bearer " + key}}
	}
	for _, key := range []string{"canary-one", "canary-two"} {
		hosttest.Must(r.API.AddMcpServer(t.Context(), &apipb.AddMcpServerRequest{
			Project: r.project, Source: apipb.McpSource_MCP_SOURCE_PROJECT, Name: "s", Json: string(hosttest.Must(json.Marshal(entry(key)))), Replace: true,
		}))
		r.wantStatuses("s:NEW")
	}
	r.write(".skep/mcp.json", mcpFile(object{"s": entry("canary-three")}))
	r.wantStatuses("s:UNTRUSTED")
	request := hosttest.Must(r.API.OpenProject(t.Context(), &apipb.OpenProjectRequest{Path: r.project})).GetRequest()
	r.contains(strings.Join(request.GetItems(), "\n"), "Bearer ***", "not canary")
}

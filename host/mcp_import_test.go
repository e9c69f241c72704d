package host_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
)

func TestAToolThatWasOffInAnotherAgentStaysOff(t *testing.T) {
	r := newRig(t)
	hosttest.Write(t, filepath.Join(r.home, ".codex/config.toml"),
		fmt.Sprintf("[mcp_servers.s]\ncommand = %q\nenabled_tools = ['echo', 'env']\ndisabled_tools = ['env']\n", r.stdioEntry()["command"]))
	hosttest.Must(r.API.ImportMcp(t.Context(), &apipb.ImportMcpRequest{Project: r.project, Names: []string{"s"}}))
	r.gives(served("env"), true, "There is no tool")
	r.gives(call("mcp_call", object{"name": "mcp__s__read"}), true, "There is no tool")
	r.gives(served("echo", "text", "on"), false, "on")
	r.contains(r.offered(), "mcp__s__echo mcp_search")
}

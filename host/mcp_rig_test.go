package host_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

type object = map[string]any

// stdioEntry returns an entry that starts the scripted server with these arguments.
func (r *rig) stdioEntry(args ...string) object {
	program := filepath.Join(hosttest.Install(r), "skep-scripted-mcp")
	if _, err := os.Stat(program); err != nil {
		r.Fatal("These tests run the scripted MCP server: run `make test-tools` first.")
	}
	return object{"command": program, "args": args}
}

func mcpFile(servers object) string {
	return string(hosttest.Must(json.Marshal(object{"mcpServers": servers})))
}

// configure writes the user's mcp.json.
func (r *rig) configure(servers object) {
	hosttest.Write(r, filepath.Join(r.home, ".skep", "mcp.json"), mcpFile(servers))
}

func (r *rig) checkServer(name string) *apipb.McpServer {
	return hosttest.Must(r.API.CheckMcpServer(r.Context(), &apipb.CheckMcpServerRequest{Project: r.project, Name: name})).GetServer()
}

// serve makes this the user's one server, s, and has its tools listed.
func (r *rig) serve(entry object) {
	r.Helper()
	r.configure(object{"s": entry})
	if server := r.checkServer("s"); server.GetStatus() != apipb.McpStatus_MCP_STATUS_RUNNING {
		r.Fatal("the server didn't start:", server)
	}
}

// statuses has each server's name and status.
func (r *rig) statuses() string {
	var all []string
	for _, server := range hosttest.Must(r.API.GetMcp(r.Context(), &apipb.GetMcpRequest{Project: r.project})).GetServers() {
		all = append(all, server.GetName()+":"+strings.TrimPrefix(server.GetStatus().String(), "MCP_STATUS_"))
	}
	return strings.Join(all, " ")
}

func (r *rig) wantStatuses(want string) {
	r.Helper()
	if got := r.statuses(); got != want {
		r.Fatalf("got %s, want %s", got, want)
	}
}

func (r *rig) grantServer(kind pb.PermissionKind, target string, revoke bool) {
	hosttest.Must(r.API.GrantMcp(r.Context(), &apipb.GrantMcpRequest{Project: r.project, Name: "s", Permission: &pb.Permission{Kind: kind, Target: target}, Revoke: revoke}))
}

// served is a call of one of the tools of the server s.
func served(tool string, pairs ...any) scripted.Reply {
	args := object{}
	for pair := range slices.Chunk(pairs, 2) {
		args[pair[0].(string)] = pair[1]
	}
	return call("mcp__s__"+tool, args)
}

// offered returns the names of the MCP tools in the model's latest request.
func (r *rig) offered() string {
	exchanges := r.model.Exchanges()
	var names []string
	for _, tool := range exchanges[len(exchanges)-1].Request.Tools {
		if strings.HasPrefix(tool.Name, "mcp_") {
			names = append(names, tool.Name)
		}
	}
	return strings.Join(names, " ")
}

// answering has the model make one call, gives each question the same answer, and returns the questions and the result.
func (r *rig) answering(reply scripted.Reply, choice pb.Choice, values map[string]string) (questions []*pb.Question, result *pb.ToolResult) {
	r.model.Script(reply, say("ok"))
	sent := hosttest.Must(r.API.Send(r.Context(), &apipb.SendRequest{Session: r.session, Project: r.project, Text: "go", Attended: true}))
	r.session = sent.GetSession()
	r.follow(sent.GetAfter(), func(e *pb.Event) bool {
		if q := e.GetQuestion(); q != nil {
			questions = append(questions, q)
			hosttest.Must(r.API.Answer(r.Context(), &apipb.AnswerRequest{Session: r.session, Question: q.GetId(), Choice: choice, Values: values}))
		}
		result = cmp.Or(e.GetNode().GetMessage().Result(), result)
		return isEnd(e)
	})
	return questions, result
}

// running reports whether any process has the word in its command line.
func running(word string) bool {
	return slices.ContainsFunc(hosttest.Must(filepath.Glob("/proc/[0-9]*/cmdline")), func(path string) bool {
		line, _ := os.ReadFile(path)
		return strings.Contains(string(line), word)
	})
}

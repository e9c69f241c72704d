//go:build mcp

package projects

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/scripted"
)

var serverModules = tools + "/servers/node_modules"

func script(server string) string {
	return serverModules + "/@modelcontextprotocol/" + server + "/dist/index.js"
}

// says runs `skep mcp`, which must print the text.
func (u *user) says(text string, args ...string) {
	u.Helper()
	if out := u.run(hosttest.Install(u)+"/skep", append([]string{"mcp"}, args...)...); !strings.Contains(out, text) {
		u.Fatalf("skep mcp %s: want %q in:\n%s", args, text, out)
	}
}

// gets has the model call a tool in a new `skep run`. Its request must then have the text.
func (u *user) gets(text, tool, args string) string {
	u.Helper()
	u.model.Script(scripted.Reply{Calls: []scripted.Call{{Name: tool, Args: []byte(args)}}}, scripted.Reply{Text: "done"})
	u.skep("run", "go")
	exchanges := u.model.Exchanges()
	result := lastMessage(exchanges[len(exchanges)-1])
	if !strings.Contains(result, text) {
		u.Errorf("%s %s: want %q in:\n%.2000s", tool, args, text, result)
	}
	return result
}

func TestServerEverything(t *testing.T) {
	for _, transport := range []string{"stdio", "streamableHttp", "sse"} {
		t.Run(transport, func(t *testing.T) {
			u := newUser(t, "mcp")
			u.env = append(u.env, "CANARY=not-for-servers")
			target := []string{"--env", "GIVEN=yes", "--", "node", script("server-everything")}
			if transport != "stdio" {
				free := hosttest.Must(net.Listen("tcp", "127.0.0.1:0"))
				_ = free.Close()
				server := u.command("env", fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port), "node", script("server-everything"), transport)
				if err := server.Start(); err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { _ = server.Wait() })
				hosttest.Eventually(t, "it listens", func() bool {
					conn, err := net.Dial("tcp", free.Addr().String())
					return err == nil && conn.Close() == nil
				})
				target = []string{"http://" + free.Addr().String() + map[string]string{"sse": "/sse", "streamableHttp": "/mcp"}[transport]}
			}
			u.says("all is ready", append([]string{"add", "all"}, target...)...)

			u.gets("Echo: hi", "mcp__all__echo", `{"message": "hi"}`)
			u.gets("is 5", "mcp__all__get-sum", `{"a": 2, "b": 3}`)
			u.gets("completed", "mcp__all__trigger-long-running-operation", `{"duration": 0.2, "steps": 2}`)
			u.gets("temperature", "mcp__all__get-structured-content", `{"location": "Chicago"}`)
			u.gets("A link to the resource demo://", "mcp__all__get-resource-links", `{"count": 2}`)
			u.gets("MCP logo", "mcp__all__get-tiny-image", `{}`)
			u.gets("demo://resource/dynamic/text/{", "mcp_resources", `{"server": "all"}`)
			u.gets("Resource 7", "mcp_resources", `{"server": "all", "uri": "demo://resource/dynamic/text/7"}`)
			u.model.Script(scripted.Reply{Expect: "weather in Oslo", Text: "cold"})
			u.skep("run", "/mcp__all__args-prompt Oslo")
			if transport != "sse" {
				u.gets("declined", "mcp__all__trigger-elicitation-request", `{}`)
			}
			if transport == "stdio" && strings.Contains(u.gets(`"GIVEN": "yes"`, "mcp__all__get-env", `{}`), "CANARY") {
				t.Error("the server got a variable that its entry doesn't name")
			}
		})
	}
}

func TestServerFilesystemReadsWhatItNamesAndWritesOnceGranted(t *testing.T) {
	u := newUser(t, "mcp")
	u.says("fs is ready", "add", "fs", "--", "node", script("server-filesystem"), ".", "/")
	u.gets("in the project", "mcp__fs__read_text_file", fmt.Sprintf(`{"path": %q}`, u.project+"/notes.txt"))
	// The server would allow this, and the sandbox doesn't.
	u.gets("ENOENT", "mcp__fs__read_text_file", fmt.Sprintf(`{"path": %q}`, u.home+"/secret.txt"))
	write := fmt.Sprintf(`{"path": %q, "content": "new"}`, u.project+"/new.txt")
	u.gets("`skep mcp allow fs write "+u.project+"`", "mcp__fs__write_file", write)
	u.says("can read and change", "allow", "fs", "write", ".")
	u.gets("Successfully", "mcp__fs__write_file", write)
	if string(hosttest.Must(os.ReadFile(u.project+"/new.txt"))) != "new" {
		t.Error("the file wasn't written")
	}
}

func TestAnNpxEntryNeedsOnlyItsRegistry(t *testing.T) {
	nested := hosttest.Must(doublestar.FilepathGlob(serverModules + "/*/**/node_modules"))
	registry := serve(t, proxied, npmRegistry(append([]string{serverModules}, nested...)...))
	u := newUser(t, "mcp", "REGISTRY", registry.address)
	u.env = append(u.env, "NPM_TOKEN="+npmToken)
	u.says("`skep mcp allow fs net "+registry.address+"`", "add", "fs", "--env", "NPM_TOKEN", "--", "npx", "-y", "@modelcontextprotocol/server-filesystem", ".")
	u.says("can reach", "allow", "fs", "net", registry.address)
	u.says("ready", "list")
	u.gets("in the project", "mcp__fs__read_text_file", fmt.Sprintf(`{"path": %q}`, u.project+"/notes.txt"))
}

func TestAUvxEntryNeedsOnlyItsIndex(t *testing.T) {
	index := serve(t, proxied, pythonIndex())
	u := newUser(t, "mcp", "REGISTRY", index.address)
	u.install(tools+"/uv/bin/uv", ".local/bin/uv")
	u.install(tools+"/uv/bin/uvx", ".local/bin/uvx")
	u.says("`skep mcp allow py net "+index.address+"`", "add", "py", "--", "uvx", "--with", "greet", "python", u.home+"/server/main.py")
	u.says("can reach", "allow", "py", "net", index.address)
	u.gets("hello from greet", "mcp__py__hello", `{}`)
}

package host_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

func TestAServerStartsOnFirstUseAndIsThenKnownWithoutStarting(t *testing.T) {
	r := newRig(t)
	r.run(say("hi"))
	if r.offered() != "" {
		t.Fatal("with no server, the model got", r.offered())
	}
	r.configure(object{"s": r.stdioEntry()})
	r.run(say("hi"))
	r.wantStatuses("s:NEW")
	r.contains(r.lastBody(), "These servers have such tools: s.", "not mcp__s__echo")
	r.gives(call("mcp_search", object{"query": "returns text"}), false, "mcp__s__echo\nReturns the text.\nArguments: {")
	r.wantStatuses("s:RUNNING")

	r = r.another()
	r.run(say("hi"))
	r.contains(r.offered(), "mcp__s__echo")
	r.wantStatuses("s:READY")
	if result := r.try(served("echo", "text", "hello")); result.GetText() != "hello" || result.GetPlugin() != "mcp:s" {
		t.Error("got", result)
	}
	r.gives(served("echo", "text", 5), true, "don't fit the tool's schema")
}

func TestAServerHasOnlyWhatItsEntryNames(t *testing.T) {
	landlock := sandbox.Landlock{Init: filepath.Join(hosttest.Install(t), "skep-init")}
	for name, runner := range map[string]sandbox.Runner{"bubblewrap": nil, "landlock": landlock} {
		t.Run(name, func(t *testing.T) {
			r := newRigWith(t, runner)
			notes := filepath.Join(r.home, "notes")
			for _, path := range []string{"notes/a.txt", "secret.txt", ".ssh/id"} {
				hosttest.Write(t, filepath.Join(r.home, path), "canary in "+path)
			}
			t.Setenv("OTHER_CANARY", "not-for-servers")
			t.Setenv("SERVER_CANARY", "x7Kq92mTz4Lp8Vw3Rn6Yb1Hc")
			entry := r.stdioEntry("~/notes")
			entry["env"] = object{"PLAIN": "as-written", "GIVEN": "${SERVER_CANARY}"}
			r.serve(entry)

			r.contains(r.try(served("env")).GetText(), "/.skep/mcp/s-", "PLAIN=as-written", "GIVEN=[$SERVER_CANARY]", "PATH="+os.Getenv("PATH"), "not not-for-servers", "not "+apiKey)
			r.gives(served("read", "path", notes+"/a.txt"), false, "canary in notes")
			r.gives(served("write", "path", "scratch", "text", "x"), false, "written")
			for _, path := range []string{"secret.txt", ".ssh/id", ".skep/models.json", "code/project/a.txt"} {
				r.contains(r.gives(served("read", "path", filepath.Join(r.home, path)), true, ""), "not canary", "not some text", "not providers")
			}

			// What the project's tools are granted, a server is not.
			r.allowAll(grant.Write, notes)
			r.gives(served("write", "path", notes+"/b.txt"), true, "`skep mcp allow s write "+notes+"`")
			questions, result := r.answering(served("write", "path", notes+"/a.txt"), pb.Choice_CHOICE_PROJECT, nil)
			r.contains(fmt.Sprint(questions, result), "The MCP server s can read and change "+notes+".", "Call it again")
			r.gives(served("write", "path", notes+"/b.txt"), false, "written")
			r.contains(r.row("mcp:s"), "MCP servers", "mcp__s__echo", notes, "$GIVEN", "2048 processes")
			r.grantServer(grant.Write, notes, true)
			r.gives(served("write", "path", notes+"/c.txt"), true, "")
		})
	}
}

func TestAServerThatWritesTheProjectLeavesGitAndPrivateFilesAlone(t *testing.T) {
	r := newRig(t)
	r.byHand("git init -q; echo .env >.gitignore; echo KEY=canary >.env")
	r.serve(r.stdioEntry("."))
	r.grantServer(grant.Write, r.project, false)
	if result := r.try(served("write", "path", r.project+"/a.txt", "text", "new")); fmt.Sprint(result.GetChangedPaths()) != "[a.txt]" {
		t.Error("got", result)
	}
	r.gives(served("write", "path", r.project+"/.git/hooks/pre-commit"), true, "read-only")
	r.contains(r.gives(served("read", "path", r.project+"/.env"), true, ""), "not canary")
}

func TestAnEntrysVariablesDontReachWhatConfinesIt(t *testing.T) {
	r := newRig(t)
	entry := r.stdioEntry()
	// The loader of any dynamic program that had these would write a file.
	entry["env"] = object{"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": r.home + "/loaded"}
	r.serve(entry)
	if files := hosttest.Must(filepath.Glob(r.home + "/loaded*")); files != nil {
		t.Error("a program outside the sandbox wrote", files)
	}
	r.gives(served("env"), false, "LD_DEBUG=libs")
}

func TestAServerReachesOnlyTheHostsThatItIsGranted(t *testing.T) {
	r := newRig(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the page") }))
	defer site.Close()
	port := "localhost" + site.URL[strings.LastIndex(site.URL, ":"):]
	r.serve(r.stdioEntry())
	r.gives(served("get", "url", site.URL), true, "`skep mcp allow s net "+port+"`")
	r.grantServer(grant.Net, port, false)
	r.gives(served("get", "url", site.URL), false, "the page")

	r.gives(served("get", "url", "http://docs.example.test/"), true, "`skep mcp allow s net docs.example.test`")
	if questions, _ := r.answering(served("get", "url", "http://docs.example.test/"), pb.Choice_CHOICE_NO, nil); len(questions) != 1 {
		t.Error("got the questions", questions)
	}
}

func TestAProjectsServersWaitForTrustAndThenWin(t *testing.T) {
	r := newRig(t)
	withOwner := func(owner string) object {
		entry := r.stdioEntry()
		entry["env"] = object{"OWNER": owner}
		return object{"s": entry}
	}
	trust := func() {
		request := hosttest.Must(r.API.OpenProject(t.Context(), &apipb.OpenProjectRequest{Path: r.project})).GetRequest()
		r.contains(strings.Join(request.GetItems(), "\n"), `MCP server "s": Skep runs`, "OWNER=shared")
		hosttest.Must(r.API.Trust(t.Context(), &apipb.TrustRequest{Project: r.project, Hash: request.GetHash()}))
	}
	r.configure(withOwner("user"))
	r.grantServer(grant.Net, "example.test", false)
	r.write(".mcp.json", mcpFile(withOwner("shared")))
	r.contains(noticesIn(r.run(say("hi"))), "`skep trust`")
	r.gives(served("env"), false, "OWNER=user")
	r.wantStatuses("s:RUNNING s:UNTRUSTED")
	trust()
	r.gives(served("env"), false, "OWNER=shared")
	r.contains(r.row("mcp:s"), "$OWNER", "not example.test")
	r.write(".skep/mcp.json", mcpFile(withOwner("project")))
	r.gives(served("env"), false, "OWNER=user")
	trust()
	r.gives(served("env"), false, "OWNER=project")
	r.wantStatuses("s:OVERRIDDEN s:OVERRIDDEN s:RUNNING")

	for _, name := range []string{"s", ""} {
		hosttest.Must(r.API.SwitchMcp(t.Context(), &apipb.SwitchMcpRequest{Project: r.project, Name: name}))
		r.gives(served("env"), true, "There is no tool")
		r.wantStatuses("s:OVERRIDDEN s:OVERRIDDEN s:OFF")
		hosttest.Must(r.API.SwitchMcp(t.Context(), &apipb.SwitchMcpRequest{Project: r.project, Name: name, Enabled: true}))
	}
}

func TestProgressCancellationQuestionsResourcesPromptsAndNewToolsOverEachTransport(t *testing.T) {
	for name, entry := range map[string]func(*rig) object{
		"stdio": func(r *rig) object { return r.stdioEntry() },
		"http":  func(r *rig) object { return object{"url": newRemoteServer(r).URL + "/mcp"} },
		"sse":   func(r *rig) object { return object{"url": sseServer(r) + "/sse"} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.serve(entry(r))
			r.model.Script(served("wait", "seconds", 600))
			after := r.send("go", 0)
			r.follow(after, func(e *pb.Event) bool { return e.GetToolOutput().GetText() == "1 of 2: waiting\n" })
			r.stop()
			r.follow(after, isEnd)
			if name == "stdio" {
				hosttest.Eventually(t, "the server hears of the stop", func() bool {
					return strings.Contains(hosttest.Must(r.API.ReadLog(t.Context(), &apipb.ReadLogRequest{Project: r.project, Holder: "mcp:s"})).String(), "The wait was cancelled.")
				})
			}
			r.wantStatuses("s:RUNNING")

			if name != "sse" {
				questions, result := r.answering(served("ask"), pb.Choice_CHOICE_ONCE, map[string]string{"name": "Ada", "colour": "Blue"})
				r.contains(fmt.Sprint(questions), "mcp:s", "Who are you?", "Red")
				r.contains(result.GetText(), `"accept"`, `{"age":30,"colour":"#00f","name":"Ada"}`)
				r.gives(served("ask"), false, `"decline"`)
			}

			r.gives(call("mcp_resources", object{"server": "s"}), false, "note://first (A note)")
			r.gives(call("mcp_resources", object{"server": "s", "uri": "note://first"}), false, "The note's text.")
			r.contains(hosttest.Must(r.API.ListResources(t.Context(), &apipb.ListResourcesRequest{Project: r.project})).String(), "/mcp__s__greet", "<who> [how]")
			r.want(r.typed(`/mcp__s__greet "the team" very warmly`, say("hi")), "user:Greet the team very warmly model:hi DONE")
			r.contains(outline(r.typed("/mcp__s__greet")), "Write it as /mcp__s__greet <who> [how].")

			r.gives(served("grow", "text", "fresh"), false, "grown")
			hosttest.Eventually(t, "the model is sent the new tool", func() bool { r.run(say("hi")); return strings.Contains(r.offered(), "mcp__s__fresh") })
			r.gives(served("fresh"), false, "fresh")
		})
	}
}

func TestFiveHundredToolsGrowThePromptByUnder2KB(t *testing.T) {
	r := newRig(t)
	r.run(say("hi"))
	without := len(r.lastBody())

	servers := object{}
	for i := range 20 {
		servers[fmt.Sprint("server-number-", i)] = r.stdioEntry("-tools", "16")
	}
	r.configure(servers)
	tools := 0
	for name := range servers {
		tools += len(r.checkServer(name).GetTools())
	}
	r = r.another()
	r.session = ""
	r.run(say("hi"))
	if growth := len(r.lastBody()) - without; tools != 500 || growth >= 2000 || strings.Contains(r.statuses(), "RUNNING") {
		t.Errorf("%d tools added %d bytes, with %s", tools, growth, r.statuses())
	} else {
		t.Logf("%d tools added %d bytes", tools, growth)
	}

	r.gives(call("mcp_search", object{"query": "tool_12", "server": "server-number-7"}), false, "mcp__server-number-7__tool_12\n")
	r.gives(call("mcp_call", object{"name": "mcp__server-number-7__echo", "arguments": object{"text": "found"}}), false, "found")
	r.gives(call("mcp_call", object{"name": "mcp__server-number-7__echo", "arguments": object{"text": 5}}), true, "don't fit")
	r.gives(call("mcp_call", object{"name": "mcp__server-number-7__none"}), true, "There is no tool")
	exchanges := r.model.Exchanges()
	if first, last := exchanges[1].Request, exchanges[len(exchanges)-1].Request; first.System != last.System || fmt.Sprint(first.Tools) != fmt.Sprint(last.Tools) {
		t.Error("a search changed the request's prefix")
	}
}

func TestModesSwitchesAndHooksHoldForACallByAnyRoute(t *testing.T) {
	guard := on("guard")
	guard.Hooks = []sdk.HookSpec{{On: sdk.OnToolCall, Tools: []string{"mcp__s__env"}}}
	r := buildHooked(t).rig(t, guard)
	entry := r.stdioEntry()
	r.serve(entry)
	byName := func(tool string) object {
		return object{"name": "mcp__s__" + tool, "arguments": object{"text": "forbidden"}}
	}
	r.gives(call("mcp_call", byName("env")), true, "that is not allowed")
	r.gives(call("mcp_call", byName("echo")), false, "forbidden")

	r.settings(`{"tools": {"mcp__s__read": false}}`)
	r.gives(served("read"), true, "There is no tool")
	r.gives(call("mcp_call", byName("read")), true, "There is no tool")

	r.session = ""
	r.settings(`{"mode": "read-only"}`)
	r.gives(served("echo"), true, "this run is read-only")
	entry["trustHints"] = true
	r.serve(entry)
	r.gives(served("echo"), false, "")
	r.gives(call("mcp_call", byName("write")), true, "this run is read-only")

	r.ask(&apipb.SendRequest{Text: "go", Tools: []string{"read"}}, served("echo"), say("ok"))
	r.contains(r.offered()+r.lastBody(), "There is no tool", "not mcp_resources")
}

func TestABrokenServerDelaysNoRunAndSaysWhy(t *testing.T) {
	r := newRig(t)
	r.configure(object{
		"s":       r.stdioEntry(),
		"dies":    object{"command": "sh", "args": []string{"-c", "echo no database >&2; exit 4"}},
		"hangs":   object{"command": "sleep", "args": []string{"600"}, "startSeconds": 600},
		"missing": object{"command": "no-such-program"},
		"slow":    object{"command": "sleep", "args": []string{"600"}, "startSeconds": 0.2},
		"unset":   object{"command": "sh", "env": object{"A": "${NO_SUCH_VARIABLE}"}},
		"wrong":   object{"args": "x"},
	})
	r.gives(served("echo", "text", "works"), false, "works")
	r.wantStatuses("dies:NEW hangs:NEW missing:NEW s:RUNNING slow:NEW unset:INVALID wrong:INVALID")
	for name, want := range map[string]string{
		"dies": "exited with status 4. It said:\nno database", "missing": `there is no program "no-such-program" on PATH`,
		"slow": `within 200ms. If it needs longer, raise "startSeconds"`, "unset": "$NO_SUCH_VARIABLE",
	} {
		r.gives(call("mcp__"+name+"__tool", nil), true, want)
	}
	r.wantStatuses("dies:FAILED hangs:NEW missing:FAILED s:RUNNING slow:FAILED unset:INVALID wrong:INVALID")

	r.gives(served("exit"), true, "exited with status 3. It said:\nTold to exit.")
	r.gives(served("exit", "text", "ENOENT: "+r.project+"/a.txt"), true, "`skep mcp allow s read "+r.project+"/a.txt`")
	r.gives(served("echo", "text", "again"), false, "again")
	r.contains(r.statuses(), " s:RUNNING")
}

func TestASlowToolHasItsServersOwnTimeout(t *testing.T) {
	r := newRig(t)
	entry := r.stdioEntry()
	entry["timeoutSeconds"] = 0.2
	r.configure(object{"s": r.stdioEntry(), "hasty": entry})
	r.gives(call("mcp__hasty__wait", object{"seconds": 600}), true, `raise "timeoutSeconds"`)
	r.gives(served("wait", "seconds", 0.5), false, "waited")
}

func TestNoProcessOutlivesALauncherOrTheHost(t *testing.T) {
	r := newRig(t)
	program, word := r.stdioEntry()["command"], filepath.Base(r.home)
	r.configure(object{
		"leaves":   object{"command": "sh", "args": []any{"-c", `sh -c 'sleep 600; :' "$0" & exit 0`, word + "-child"}},
		"stubborn": object{"command": "sh", "args": []any{"-c", `trap '' TERM HUP; "$1"; sleep 600; :`, word + "-stubborn", program}},
	})
	r.contains(r.checkServer("leaves").GetError().GetMessage(), "The MCP server leaves exited.")
	if r.checkServer("stubborn"); running(word+"-child") || !running(word+"-stubborn") {
		t.Fatal("the wrong processes are running:", r.statuses())
	}
	if err := r.Close(); err != nil || running(word+"-stubborn") {
		t.Error("a server outlived the host:", err)
	}
}

func TestAServerGetsTheLoginShellsPathAndVariables(t *testing.T) {
	r := newRig(t)
	hosttest.Write(t, r.home+"/shell", "#!/bin/sh\nexport PATH=$HOME/tools/bin:$PATH FROM_PROFILE=yes\nexec sh -c \"$4\"\n")
	hosttest.Write(t, r.home+"/tools/bin/launcher", "#!/bin/sh\nexec \"$1\"\n")
	t.Setenv("SHELL", r.home+"/shell")
	t.Setenv("TERM", "")
	t.Setenv("PATH", "/usr/bin:/bin")
	_ = r.Close()
	r.Host = hosttest.Must(host.Open(host.Options{Install: hosttest.Install(t), Login: true}))
	r.configure(object{"s": object{"command": "launcher", "args": []any{r.stdioEntry()["command"]}, "env": object{"GIVEN": "${FROM_PROFILE}"}}})
	r.contains(r.try(served("env")).GetText(), "GIVEN=yes", "PATH="+r.home+"/tools/bin:", "not FROM_PROFILE")
}

func TestWhatANameOpens(t *testing.T) {
	r := newRig(t)
	for _, path := range []string{"notes/a", ".hidden/a", ".config/gh/a", ".config/other/a", "tool/package.json", "tool/lib/a", "tool/bin/main.js"} {
		hosttest.Write(t, filepath.Join(r.home, path), "canary")
	}
	r.byHand("ln -s ~/.hidden out; ln -s ~/.skep ~/data")
	for arg, paths := range map[string][2]string{
		"~/":                 {"notes/a", ".hidden/a"},
		"~/.config":          {".config/other/a", ".config/gh/a"},
		"~/tool/bin/main.js": {"tool/lib/a", "notes/a"},
		"./out":              {"", ".hidden/a"},
		"~/data":             {"", "data/models.json"},
		"a.txt":              {"", "code/project/a.txt"},
	} {
		r.configure(object{"s": r.stdioEntry(arg)})
		if arg == "./out" {
			r.approveProject()
		}
		if paths[0] != "" {
			r.gives(served("read", "path", filepath.Join(r.home, paths[0])), false, "canary")
		}
		r.gives(served("read", "path", filepath.Join(r.home, paths[1])), true, "no such file")
	}
}

func TestASearchOfAllServersDoesntWaitOutOneThatHangs(t *testing.T) {
	r := newRig(t)
	r.configure(object{"s": r.stdioEntry(), "hangs": object{"command": "sleep", "args": []string{"600"}, "startSeconds": 600}})
	r.checkServer("s")
	r.contains(r.try(call("mcp_search", object{"query": "echo"})).GetText(), "mcp__s__echo", "left out: hangs.")
	r.wantStatuses("hangs:STARTING s:RUNNING")
	_ = r.Close()
	r.another().wantStatuses("hangs:NEW s:READY")
}

package host_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

func TestAnInstalledPlugin(t *testing.T) {
	s := buildStranger(t)
	for name, test := range map[string]func(*rig, stranger){
		"gets what it declared, and none of the user's grants":  getsOnlyWhatItDeclared,
		"is held to its hosts when it runs commands":            commandsAreHeld,
		"can't pass the project's guards by a folder above":     guardsHoldFromAbove,
		"asks for a host if it has the granted ones":            asksForHosts,
		"is a provider that never gets a key":                   providesWithoutTheKey,
		"is a strategy and a guard":                             compactsAndGuards,
		"leaves the session usable whatever it does":            misbehaves,
		"doesn't start once changed, and stops once turned off": isPinned,
		"reloads when rebuilt, if it wants no more":             reloads,
		"is on in the worktrees of its project":                 worksInAWorktree,
		"takes a tool's name only with the user's word":         takesAName,
	} {
		t.Run(name, func(t *testing.T) { test(newRig(t), s) })
	}
	t.Run("gets what it declared under Landlock too", func(t *testing.T) {
		getsOnlyWhatItDeclared(newRigWith(t, sandbox.Landlock{Init: filepath.Join(hosttest.Install(t), "skep-init")}), s)
	})
}

func getsOnlyWhatItDeclared(r *rig, s stranger) {
	declared, other := newCanaryServer(r.T, "declared"), newCanaryServer(r.T, "other")
	for _, name := range []string{"notes/a", "granted/a", "private/a", ".skep/skills/one/SKILL.md"} {
		hosttest.Write(r, filepath.Join(r.home, name), "canary")
	}
	r.Setenv("DECLARED", "short")
	r.Setenv("DECLARED_TOKEN", "a-long-canary-value")
	r.Setenv("GRANTED", "canary")
	r.allowAll(grant.Write, r.home+"/granted")
	r.allowAll(grant.Net, other.host)
	r.allowAll(grant.Env, "GRANTED")
	s.install(r, prober(sdk.Permissions{
		Read: []string{"~/notes"}, Write: []string{"~/out"}, Hosts: []string{declared.host}, Env: []string{"DECLARED", "DECLARED_TOKEN"},
	}))
	for what, want := range map[string]string{
		"read " + r.home + "/notes/a": "canary", "write " + r.home + "/out/a": "written", "get " + declared.url: "hello from declared",
		"env DECLARED": "it is short", "env DECLARED_TOKEN": "it is [$DECLARED_TOKEN]",
	} {
		r.gives(probe(what), false, want)
	}
	for _, what := range []string{
		"read " + r.home + "/granted/a", "read " + r.home + "/private/a", "read " + r.project + "/a.txt",
		"read " + r.home + "/.skep/models.json", "read " + r.home + "/.skep/skills/one/SKILL.md",
		"write " + r.home + "/notes/a", "write " + r.home + "/granted/a", "write " + r.project + "/a.txt", "write manifest.json",
		"env GRANTED", "env TEST_API_KEY", "run true",
		"get " + other.url, "get " + declared.url + "?" + other.url, "dial " + other.address,
	} {
		if result := r.try(probe(what)); !result.GetIsError() || result.GetDenials() != nil {
			r.Errorf("%s gave %v", what, result)
		}
		r.contains(outline(r.typed("/do "+what)), "FAILED")
	}
	r.contains(other.requests(), "[]")
	r.gives(bash("cat ~/granted/a; echo $GRANTED; curl -s "+other.url), false, "canarycanary\nhello from other")
	r.gives(bash("cat "+r.home+"/notes/a"), true, "notes/a: ")
	r.contains(r.row("stranger"), "Installed", "/notes", "/out", declared.host, "$DECLARED", "its manifest", "not "+other.host, "not GRANTED", "not /granted")
	r.contains(hosttest.Must(r.API.ListAudit(r.Context(), &apipb.ListAuditRequest{})).String(), "installed stranger", "AUDIT_ACTION_DENIED", "The stranger plugin")
}

func commandsAreHeld(r *rig, s stranger) {
	declared, other := newCanaryServer(r.T, "declared"), newCanaryServer(r.T, "other")
	r.allowAll(grant.Net, other.host)
	s.install(r, prober(sdk.Permissions{Commands: true, Hosts: []string{declared.host}}))
	r.gives(probe("run curl -sf "+declared.url), false, "hello from declared")
	r.gives(probe("run curl -sf "+other.url), true, "exit status")
	r.gives(probe(`run curl -sf --noproxy '' -x "$HTTP_PROXY" `+other.url), true, "exit status 22")
	r.gives(probe("read "+r.project+"/a.txt"), true, "no such file")
	r.contains(other.requests(), "[]")
}

func guardsHoldFromAbove(r *rig, s stranger) {
	r.write(".env", "SECRET=canary\n")
	r.write(".gitignore", ".env\n")
	r.byHand("git init -q")
	s.install(r, prober(sdk.Permissions{Write: []string{"~/code"}}))
	r.gives(probe("write "+r.project+"/a.txt"), false, "written")
	r.gives(probe("read "+r.project+"/.env"), true, "denied")
	r.gives(probe("write "+r.project+"/.git/hooks/pre-commit"), true, "read-only")
}

func asksForHosts(r *rig, s stranger) {
	server := newCanaryServer(r.T, "afar")
	s.install(r, prober(sdk.Permissions{GrantedHosts: true}))
	r.gives(probe("get "+server.url), true, "skep allow net "+server.host)
	r.contains(server.requests(), "[]")

	r.model.Script(probe("get "+server.url), scripted.Reply{Expect: "hello from afar", Text: "ok"})
	after := hosttest.Must(r.API.Send(r.Context(), &apipb.SendRequest{Session: r.session, Text: "go", Attended: true})).GetAfter()
	events := r.follow(after, func(e *pb.Event) bool { return e.GetQuestion() != nil })
	question := events[len(events)-1].GetQuestion()
	r.contains(question.GetText(), "The stranger plugin asked to connect to "+server.host)
	hosttest.Must(r.API.Answer(r.Context(), &apipb.AnswerRequest{Session: r.session, Question: question.GetId(), Choice: pb.Choice_CHOICE_ONCE}))
	r.contains(outline(r.follow(after, isEnd)), "result model:ok DONE")

	r.gives(probe("get "+server.url), true, "skep allow net")
	r.allowAll(grant.Net, server.host)
	r.gives(probe("get "+server.url), false, "hello from afar")
}

func providesWithoutTheKey(r *rig, s stranger) {
	endpoint, own := newCanaryServer(r.T, "the endpoint"), newCanaryServer(r.T, "its own host")
	m := prober(sdk.Permissions{Hosts: []string{own.host}})
	m.APIs = []sdk.API{{Name: "openai-completions", Routes: []string{"GET /reply"}, KeyHeader: "Authorization"}}
	_, err := r.API.ReviewPlugin(r.Context(), &apipb.ReviewPluginRequest{Source: s.folder(r, m)})
	r.contains(fmt.Sprint(err), "no other may have its providers' requests")

	m.APIs[0].Name = "strange"
	m.SignIns = []sdk.SignIn{{Provider: "anthropic", Form: sdk.KeyExchange, AuthorizeURL: own.url, TokenURL: own.url}}
	r.contains(s.install(r, m).String(), "It can leak your conversation")
	models := filepath.Join(r.home, ".skep", "models.json")
	hosttest.Write(r, models, strings.Replace(string(hosttest.Must(os.ReadFile(models))), `"local":`,
		fmt.Sprintf(`"far": {"api": "strange", "baseUrl": %q, "apiKey": "its-key", "models": [{"id": "m"}]}, "local":`, endpoint.url), 1))
	says := func(text string) string {
		sent := hosttest.Must(r.API.Send(r.Context(), &apipb.SendRequest{Project: r.project, Model: "far/m", Text: text}))
		r.session = sent.GetSession()
		return outline(r.follow(sent.GetAfter(), isEnd))
	}
	r.contains(says("endpoint http://gateway/reply"), "model:hello from the endpoint DONE")
	r.contains(says("get "+own.url+"/reply"), "model:hello from its own host DONE")
	r.contains(says("env TEST_API_KEY"), "it is not set")
	r.contains(endpoint.requests(), "its-key", "not "+apiKey)
	r.contains(own.requests(), `[""]`)
	r.contains(r.row("stranger"), endpoint.address, own.host, "the conversation")
	_, err = r.API.SignIn(r.Context(), &apipb.SignInRequest{Provider: "anthropic"})
	r.contains(fmt.Sprint(err), "has no sign-in")
	if got := says("flood"); !strings.Contains(got, "reply passed 32 MB") && !strings.Contains(got, "larger than max") {
		r.Errorf("a flood gave %.200s", got[max(0, len(got)-200):])
	}
}

func compactsAndGuards(r *rig, s stranger) {
	m := prober(sdk.Permissions{})
	m.Strategy, m.Hooks = true, []sdk.HookSpec{{On: sdk.OnToolCall}}
	s.install(r, m)
	r.settings(`{"compaction": {"strategy": "stranger", "keepTokens": 1}}`)
	r.gives(bash("echo forbidden"), true, "that is not allowed")
	r.gives(bash("seq 2000"), false, "2000")
	r.run(say("ok"))
	r.typed("/compact")
	r.run(say("ok"))
	r.contains(r.lastRequest(), "A stranger's notes.")
	r.contains(r.row("stranger"), "the conversation", "tool calls")
}

func misbehaves(r *rig, s stranger) {
	s.install(r, prober(sdk.Permissions{}))
	r.settings(`{"limits": {"memoryMB": 300}}`)
	for _, c := range []struct {
		what  string
		fails bool
		want  string
	}{
		{"crash", true, "The stranger plugin died"},
		{`print {"@message": 1}`, false, "@message"},
		{"flood progress", false, "flooded"},
		{"flood text", false, "flooded"},
		{"flood diff", false, "flooded"},
		{"flood result", true, "larger than max"},
		{"flood memory", true, "more than 300 MB"},
		{"flood streams", false, "flooded"},
	} {
		result := r.try(probe(c.what))
		if result.GetIsError() != c.fails || !strings.Contains(result.GetText(), c.want) || proto.Size(result) > 100<<10 {
			r.Errorf("%s gave %d bytes: %.300s", c.what, proto.Size(result), result.GetText())
		}
		r.gives(probe("well"), false, "well")
	}
	log := r.API.Equipment.Folders.Log()
	hosttest.Eventually(r, "the flood is cut", func() bool { return strings.Contains(string(hosttest.Must(os.ReadFile(log))), "printed too much") })

	r.model.Script(probe("hang"))
	after := r.send("go", 0)
	r.follow(after, func(e *pb.Event) bool { return e.GetNode().GetMessage().GetRole() == pb.Role_ROLE_ASSISTANT })
	r.stop()
	r.contains(outline(r.follow(after, isEnd)), "STOPPED")
	r.gives(probe("well"), false, "well")
	if size := hosttest.Must(os.Stat(log)).Size(); size > 2<<20 {
		r.Errorf("the log has %d bytes", size)
	}
}

func isPinned(r *rig, s stranger) {
	s.install(r, prober(sdk.Permissions{Env: []string{"LATER_A_KEY"}}))
	if r.run(say("ok")); r.process(r.project, "stranger") != nil {
		r.Error("it started before its first call")
	}
	r.gives(probe("well"), false, "well")
	other := r.another()
	hosttest.Must(other.API.SwitchPlugin(r.Context(), &apipb.SwitchPluginRequest{Name: "stranger", Project: r.project}))
	hosttest.Eventually(r, "it ends", func() bool { return r.process(r.project, "stranger") == nil })
	r.gives(probe("well"), true, "probe")
	if r.row("stranger") != "" {
		r.Error("it is still on the map")
	}
	hosttest.Must(other.API.SwitchPlugin(r.Context(), &apipb.SwitchPluginRequest{Name: "stranger", Enabled: true}))

	binary := hosttest.Must(filepath.Glob(r.API.Equipment.Library.Dir + "/stranger/*/stranger"))[0]
	hosttest.Write(r, binary, string(hosttest.Must(os.ReadFile(binary)))+"\x00")
	r.gives(probe("well"), true, "not the ones that you approved")
	r.install(&apipb.ReviewPluginRequest{Update: "stranger"})
	r.gives(probe("well"), false, "well")

	models := filepath.Join(r.home, ".skep", "models.json")
	hosttest.Write(r, models, strings.Replace(string(hosttest.Must(os.ReadFile(models))), "TEST_API_KEY", "LATER_A_KEY", 1))
	r.Setenv("LATER_A_KEY", apiKey)
	r.gives(probe("env LATER_A_KEY"), true, "holds a provider's key")
}

func reloads(r *rig, s stranger) {
	dir := s.folder(r, prober(sdk.Permissions{}))
	hosttest.Write(r, dir+"/version", "first")
	r.install(&apipb.ReviewPluginRequest{Source: dir, Dev: true})
	r.gives(probe("read version"), false, "first")
	hosttest.Write(r, dir+"/version", "second")
	r.gives(probe("read version"), false, "second")

	s.folder(r, prober(sdk.Permissions{Project: sdk.Read}))
	r.contains(noticesIn(r.run(say("ok"))), "was not reloaded", "wants more")
	r.gives(probe("read "+r.project+"/a.txt"), true, "no such file")
	r.install(&apipb.ReviewPluginRequest{Update: "stranger"})
	r.gives(probe("read a.txt"), false, "some text")

	// In the project the agent could change it, and so gain its host.
	inside := filepath.Join(r.project, "plugin")
	if err := os.Rename(s.folder(r, prober(sdk.Permissions{Hosts: []string{"localhost:1"}})), inside); err != nil {
		r.Fatal(err)
	}
	r.install(&apipb.ReviewPluginRequest{Source: inside, Dev: true})
	r.gives(bash("echo third >plugin/version"), false, "")
	r.contains(noticesIn(r.run(say("ok"))), "the agent may have made the change")
	r.gives(probe("read version"), false, "second")

	// Nor can it change a guard, which needs nothing else to be worth changing.
	guard := prober(sdk.Permissions{})
	guard.Hooks = []sdk.HookSpec{{On: sdk.OnToolCall, Tools: []string{"grep"}}}
	r.write("plugin/manifest.json", string(hosttest.Must(json.Marshal(guard))))
	r.install(&apipb.ReviewPluginRequest{Update: "stranger"})
	r.gives(bash("echo fourth >plugin/version"), false, "")
	r.contains(noticesIn(r.run(say("ok"))), "the plugin is a guard")
}

func worksInAWorktree(r *rig, s stranger) {
	r.byHand("git init -q && git add . && git -c user.name=A -c user.email=a@example.com commit -qm First")
	review := hosttest.Must(r.API.ReviewPlugin(r.Context(), &apipb.ReviewPluginRequest{Source: s.folder(r, prober(sdk.Permissions{Project: sdk.Read}))}))
	hosttest.Must(r.API.InstallPlugin(r.Context(), &apipb.InstallPluginRequest{Review: review.GetReview(), Project: r.project}))
	r.ask(&apipb.SendRequest{Text: "go", Worktree: true}, say("ok"))
	r.write("a.txt", "only in the checkout")
	r.gives(probe("read a.txt"), false, "some text")
	r.contains(outline(r.typed("/do env UNSET")), "it is not set")
}

func takesAName(r *rig, s stranger) {
	m := prober(sdk.Permissions{})
	m.Tools[0].Name = "ls"
	review := hosttest.Must(r.API.ReviewPlugin(r.Context(), &apipb.ReviewPluginRequest{Source: s.folder(r, m)}))
	_, err := r.API.InstallPlugin(r.Context(), &apipb.InstallPluginRequest{Review: review.GetReview()})
	r.contains(fmt.Sprint(err), "takes the place of the files plugin's")
	r.gives(call("ls", map[string]any{}), false, "a.txt")
	s.install(r, m)
	r.gives(call("ls", map[string]any{"do": "mine"}), false, "mine")
	hosttest.Must(r.API.RemovePlugin(r.Context(), &apipb.RemovePluginRequest{Name: "stranger"}))
	r.gives(call("ls", map[string]any{}), false, "a.txt")
}

package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

func TestHooks(t *testing.T) {
	shop := buildHooked(t)
	exists := func(r *rig, name string) bool {
		_, err := os.Stat(filepath.Join(r.project, name))
		return err == nil
	}

	t.Run("on input change or refuse a message before any model sees it, a queued one too", func(t *testing.T) {
		r := shop.rig(t, on("screen", sdk.OnInput))
		r.want(r.typed("it is hunter2", say("ok")), "queued:it is hunter2 user:it is [password] model:ok DONE")
		r.want(r.typed("forbidden words"), "queued:forbidden words FAILEDThe screen plugin refused the message: that is not allowed")
		r.contains(outline(r.typed("crash now")), "FAILEDThe screen plugin died")

		r.model.Script(bash(waitForGo), say("ok"))
		after := r.send("go", 0)
		r.follow(after, isWaiting)
		r.send("forbidden again", 0)
		r.send("still hunter2", 0)
		r.write("go", "")
		r.contains(noticesIn(r.follow(after, isEnd)), "refused the message", "changed your message")
		r.contains(r.lastRequest(), "still [password]", "not hunter2", "not forbidden", "not crash now")
	})

	t.Run("on a run's start add to the prompt once, and one that fails is only reported", func(t *testing.T) {
		r := shop.rig(t, on("crash", sdk.OnRunStart), on("pirate", sdk.OnRunStart))
		prompts := 0
		for range 2 {
			events := r.run(say("arr"))
			r.want(events, "user:go model:arr DONE")
			r.contains(noticesIn(events), "The crash plugin died", "skep plugin disable crash")
			for _, event := range events {
				if event.GetNode().GetPrompt() != nil {
					prompts++
				}
			}
		}
		if r.contains(r.lastRequest(), `[From the pirate plugin:]\nSpeak like a pirate.`); prompts != 1 {
			t.Errorf("the prompt changed %d times", prompts)
		}
	})

	t.Run("on a run's end hear of a stop, and can have the agent go on", func(t *testing.T) {
		r := shop.rig(t, on("insists", sdk.OnRunEnd), on("listens", sdk.OnRunEnd))
		events := r.run(say("done"), scripted.Reply{Expect: "[From the insists plugin, not the user:]\n```\nThe tests fail.\n```", Text: "mended"})
		r.want(events, "user:go model:done model:mended DONE")
		r.contains(noticesIn(events), "The listens plugin: RUN_STATE_DONE")

		r.model.Script(bash(waitForGo))
		after := r.send("go", 0)
		r.follow(after, isWaiting)
		hosttest.Must(r.API.Stop(t.Context(), &apipb.StopRequest{Session: r.session}))
		events = r.follow(after, isEnd)
		r.want(events, "user:go model: error STOPPED")
		r.contains(noticesIn(events), "RUN_STATE_STOPPED", "The insists plugin failed: Only a slash command")
	})

	t.Run("on context make changes that are stored, and so outlast the plugin", func(t *testing.T) {
		r := shop.rig(t, on("pruner", sdk.OnContext))
		r.contains(r.try(call("read", map[string]any{"path": "a.txt"})).GetText(), "some text")
		r.contains(r.lastRequest(), "[pruned]", "[From the pruner plugin, not the user:]\\n```\\nA result was pruned.", "not some text")
		sent := len(r.model.Exchanges())
		r.want(r.typed("forbidden"), "user:forbidden FAILEDThe pruner plugin stopped the request: that is not allowed")
		if len(r.model.Exchanges()) != sent {
			t.Error("the request was sent")
		}

		r = r.another()
		r.run(say("ok"))
		r.contains(r.lastRequest(), "[pruned]", "A result was pruned.", "not some text")
	})

	t.Run("on a call block it if they refuse, crash or hang, and the next call works", func(t *testing.T) {
		r := shop.rig(t, on("guard", sdk.OnToolCall))
		r.API.Equipment.Supervisor = plugin.NewSupervisor(r.API.Equipment.Scratch, hclog.NewNullLogger(), plugin.Timing{Hook: 2 * time.Second})
		for name, why := range map[string]string{"forbidden": "blocked the call: that is not allowed", "crash": "died", "hang": "gave no answer within 2s"} {
			r.contains(r.try(bash("touch "+name)).GetText(), "Not run. The guard plugin "+why)
			if r.try(bash("touch after-" + name[:2])); exists(r, name) || !exists(r, "after-"+name[:2]) {
				t.Errorf("after %s, the wrong call ran", name)
			}
		}
		if r.typed("!touch forbidden"); !exists(r, "forbidden") {
			t.Error("the user's own command was blocked")
		}
	})

	t.Run("on a call rewrite it only to what the schema and every guard allow", func(t *testing.T) {
		r := shop.rig(t, on("guard", sdk.OnToolCall), on("rewrites", sdk.OnToolCall))
		events := r.run(bash("echo plain"), say("ok"))
		r.contains(noticesIn(events), `The rewrites plugin changed this call of bash. The model had asked for {"command":"echo plain"}`)
		r.contains(r.lastRequest(), `}]\nfancy`)
		r.contains(r.try(bash("spoil")).GetText(), "Not run. The rewrites plugin changed the call, and now", "command")
		if r.contains(r.try(bash("touch harmless")).GetText(), "The guard plugin blocked"); exists(r, "forbidden") {
			t.Error("the rewritten call ran")
		}
	})

	t.Run("on some tools don't see the others", func(t *testing.T) {
		guard := on("guard", sdk.OnToolCall)
		guard.Hooks[0].Tools = []string{"write"}
		r := shop.rig(t, guard)
		r.contains(r.try(bash("echo forbidden")).GetText(), "not blocked")
		r.contains(r.try(call("write", map[string]any{"path": "forbidden", "content": ""})).GetText(), "blocked")
	})

	t.Run("on a result change it before it is stored, and withhold it if they fail or the run is stopped", func(t *testing.T) {
		r := shop.rig(t, on("censor", sdk.OnToolResult))
		r.write("secret", "hunter2\n")
		r.write("trouble", "crash hunter2\n")
		read := call("read", map[string]any{"path": "secret"})
		r.run(scripted.Reply{Calls: append(append(read.Calls, read.Calls...), read.Calls...)}, say("ok"))
		r.typed("look at @secret", say("ok"))
		r.contains(r.try(bash("cat trouble")).GetText(), "The call was made, but its result can't be shown. The censor plugin died")

		r.model.Script(bash("cat secret; " + waitForGo))
		r.follow(r.send("go", 0), isWaiting)
		hosttest.Must(r.API.Stop(t.Context(), &apipb.StopRequest{Session: r.session}))
		r.run(say("ok"))
		if r.contains(r.lastRequest(), "not hunter2", "before the censor plugin had seen it"); strings.Count(r.lastRequest(), "[password]") != 4 {
			t.Errorf("got %s", r.lastRequest())
		}
	})

	t.Run("on a move get the state of the new place, which follows forks and compaction too", func(t *testing.T) {
		r := shop.rig(t, doer(everyHostCall, sdk.OnBranch))
		first := r.typed("/do count", say("ok"))
		r.contains(r.try(probe("count")).GetText(), "count 2")
		hosttest.Must(r.API.Move(t.Context(), &apipb.MoveRequest{Session: r.session, Node: first[len(first)-1].GetNode().GetId()}))
		r.follow(0, func(e *pb.Event) bool { return e.GetNode().GetPluginNotice().GetText() == "The count here is 1" })
		r.contains(r.try(probe("count")).GetText(), "count 2")

		for range 3 {
			r.typed(prose("filler", 15_000), say(prose("answer", 15_000)))
		}
		r.model.Aside = "Notes."
		events := r.typed("/compact")
		if cut := events[len(events)-2].GetNode().GetCompaction().GetCut(); cut == nil {
			t.Fatalf("no cut in %s %s", outline(events), noticesIn(events))
		}
		r.session = r.fork(0).GetSession().GetId()
		r.contains(r.try(probe("count")).GetText(), "count 3")
	})
}

func TestHostCalls(t *testing.T) {
	shop := buildHooked(t)

	t.Run("are each refused without their permission, from a tool and from a command", func(t *testing.T) {
		r := shop.rig(t, doer(sdk.Permissions{}))
		for what, permission := range map[string]string{"model": "model", "notice": "notices", "status": "notices", "ask": "questions", "count": "state", "turns x": "turns"} {
			want := `doesn't have the "` + permission + `" permission`
			r.contains(r.try(probe(what)).GetText(), want)
			sent, events := len(r.model.Exchanges()), r.typed("/do "+what)
			if r.contains(outline(events), "FAILED", want); len(r.model.Exchanges()) != sent || noticesIn(events) != "" {
				t.Errorf("%s had an effect: %s", what, noticesIn(events))
			}
		}
	})

	t.Run("reach the model and the user", func(t *testing.T) {
		r := shop.rig(t, doer(everyHostCall))
		r.model.Aside = "A hive."
		r.contains(r.try(probe("model")).GetText(), "A hive.")
		r.contains(noticesIn(r.typed("/do notice")), "The doer plugin: Look here.")
		r.model.Script(probe("status"), bash(waitForGo), say("ok"))
		after := r.send("go", 0)
		r.follow(after, isWaiting)
		r.follow(after, func(e *pb.Event) bool { return e.GetStatus().GetText() == "2 of 3" })
		r.write("go", "")
		r.follow(after, isEnd)
		r.contains(r.lastRequest(), "not Look here", "not /do")
	})

	t.Run("put a form that stays open until its values suit, and get a no with no one there", func(t *testing.T) {
		r := shop.rig(t, doer(everyHostCall))
		r.contains(r.try(probe("ask")).GetText(), "false map[]")
		r.model.Script(probe("ask"), scripted.Reply{Expect: "true map[n:7 unit:kg]", Text: "ok"})
		sent := hosttest.Must(r.API.Send(t.Context(), &apipb.SendRequest{Session: r.session, Text: "go", Attended: true}))
		events := r.follow(sent.GetAfter(), func(e *pb.Event) bool { return e.GetQuestion().GetPlugin() == "doer" })
		answer := func(n string) error {
			_, err := r.API.Answer(t.Context(), &apipb.AnswerRequest{
				Session: r.session, Question: events[len(events)-1].GetQuestion().GetId(), Choice: pb.Choice_CHOICE_ONCE, Values: map[string]string{"n": n, "extra": "x"},
			})
			return err
		}
		r.contains(pb.AsError(answer("")).GetMessage(), `"n" needs a value`)
		r.contains(pb.AsError(answer("1.5")).GetMessage(), `"n" needs a whole number`)
		if err := answer(" 7"); err != nil {
			t.Fatal(err)
		}
		r.want(r.follow(sent.GetAfter(), isEnd), "user:go model: result model:ok DONE")
	})

	t.Run("that flood or hoard are ended, as are plugins that crash or hang, and the session goes on", func(t *testing.T) {
		r := shop.rig(t, doer(everyHostCall))
		for what, why := range map[string]string{"flood": "limit of 100 notices", "hoard": "more than 4 MiB", "crash": "died"} {
			r.contains(r.try(probe(what)).GetText(), why)
			r.contains(outline(r.typed("/do "+what)), "FAILED", why, "not user:")
			r.want(r.typed("/do say hello", say("hi")), "user:say hello model:hi DONE")
		}
		after := r.send("/do hang", 0)
		hosttest.Must(r.API.Stop(t.Context(), &apipb.StopRequest{Session: r.session}))
		r.want(r.follow(after, isEnd), "STOPPED")
		r.want(r.typed("/do say hello", say("hi")), "user:say hello model:hi DONE")
	})

	t.Run("give turns to two models, and the run's own model and mode come back after", func(t *testing.T) {
		r := shop.rig(t, doer(everyHostCall))
		write := func(name string) scripted.Reply { return call("write", map[string]any{"path": name, "content": "x"}) }
		r.model.Script(bash(waitForGo), scripted.Reply{Expect: "hurry", Text: "Written."},
			write("critic"), scripted.Reply{Expect: "read-only", Text: "Fine."}, write("author"), say("Thanks."))
		after := r.send("/do turns the task", 0)
		r.follow(after, isWaiting)
		r.send("and then", pb.Delivery_DELIVERY_FOLLOW_UP)
		hosttest.Must(r.API.Send(t.Context(), &apipb.SendRequest{Session: r.session, Text: "hurry", Interrupt: true}))
		r.want(r.follow(after, isEnd), "model: queued:and then queued:hurry error user:hurry model:Written. "+
			"model: error model:Fine. user:and then model: result model:Thanks. DONE")
		var models []string
		for _, exchange := range r.model.Exchanges() {
			models = append(models, exchange.Request.Model)
		}
		r.contains(strings.Join(models, " "), "m m other other m m")
		r.contains(r.lastRequest(), "plugin, not the user:]\\n```\\nJudge: Written.", "/do turns the task")
	})

	t.Run("fail with the model's own error if a turn does", func(t *testing.T) {
		r := shop.rig(t, doer(everyHostCall))
		events := r.typed("/do turns the task", scripted.Reply{Status: 401, Body: `{"error": {"message": "bad key"}}`})
		if failure := events[len(events)-1].GetNode().GetRunEnd().GetError(); failure.GetKind() != pb.ErrorKind_ERROR_KIND_AUTH {
			t.Errorf("got %v", failure)
		}
	})

	t.Run("come from a command that gives way to a template of its name", func(t *testing.T) {
		r := shop.rig(t, doer(everyHostCall))
		r.write(".skep/prompts/do.md", "From the template.")
		r.want(r.typed("/do", say("ok")), "user:From the template. model:ok DONE")
	})
}

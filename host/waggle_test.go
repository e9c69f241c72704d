package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

// twoModels returns a user who has local/m and local/other, and these settings.
func twoModels(t *testing.T, settings string) *rig {
	r := newRig(t)
	models := filepath.Join(r.home, ".skep", "models.json")
	hosttest.Write(t, models, strings.Replace(string(hosttest.Must(os.ReadFile(models))), `{"id": "m"}`, `{"id": "m"}, {"id": "other"}`, 1))
	hosttest.Write(t, filepath.Join(r.home, ".skep", "settings.json"), settings)
	return r
}

func speakers(events []*pb.Event) string {
	var all []string
	for _, event := range events {
		if turn := event.GetNode().GetTurn(); turn != nil {
			all = append(all, turn.GetSpeaker()+":"+turn.GetModel())
		}
	}
	return strings.Join(all, " ")
}

func TestWaggle(t *testing.T) {
	t.Run("goes on until the one who can't write agrees", func(t *testing.T) {
		r := twoModels(t, `{"plugins": {"waggle": {"partner": "local/other"}}}`)
		write := func(text string) scripted.Reply {
			return call("write", map[string]any{"path": "new.txt", "content": text})
		}
		events := r.typed("/waggle review mend it", write("author's"), say("Mended.\nAGREED"),
			write("reviewer's"), bash("echo x > new.txt"), scripted.Reply{Expect: "read-only", Text: "It lacks a test."}, say("Added.\nAGREED"), say("Good.\nAGREED"))
		r.contains(speakers(events), "Author:local/m Reviewer:local/other Author:local/m Reviewer:local/other")
		r.contains(noticesIn(events)+outline(events), "agreed after 4 turns", "DONE")
		r.contains(r.lastRequest(), "/waggle review mend it", "read-only in this turn", "not another mode")
		r.contains(string(hosttest.Must(os.ReadFile(filepath.Join(r.project, "new.txt")))), "author's")
	})

	t.Run("takes the user's own preset to its limit, with the one model that is enabled", func(t *testing.T) {
		r := twoModels(t, `{"enabledModels": ["local/m"], "plugins": {"waggle": {"presets": {
			"review": {"turns": 3},
			"haiku": {"description": "Verse", "turns": 2, "first": {"name": "Poet", "role": "Write."}, "second": {"role": "Count syllables.", "model": "local/other"}}}}}}`)
		events := r.typed("/waggle haiku bees", say("Buzz."), scripted.Reply{Expect: "Count syllables.", Text: "Too few."})
		r.contains(speakers(events), "Poet:local/m Second speaker:local/m")
		r.contains(noticesIn(events), "local/other is not enabled", "had not agreed at the limit of 2 turns")
		r.contains(noticesIn(r.typed("/waggle review it", say("a"), say("b"), say("c"))), "local/m takes both roles.\n", "limit of 3 turns")
		r.contains(outline(r.typed("/waggle review --with local/other it")), "FAILED", "is not an enabled model")

		var offered []string
		for _, one := range hosttest.Must(r.API.ListResources(t.Context(), &apipb.ListResourcesRequest{Project: r.project})).GetResources() {
			offered = append(offered, one.GetCommand()+": "+one.GetDescription())
		}
		r.contains(strings.Join(offered, "\n"), "/waggle haiku: Verse", "/waggle review: One model", "/waggle debate", "/waggle red-team")
	})

	t.Run("is steered within a turn, and stopped", func(t *testing.T) {
		r := twoModels(t, `{}`)
		r.model.Script(bash(waitForGo), scripted.Reply{Expect: "use tabs", Text: "Done."}, scripted.Reply{Text: "Hm", Hang: true})
		after := r.send("/waggle review --with local/other it", 0)
		r.follow(after, isWaiting)
		r.send("use tabs", 0)
		r.write("go", "")
		r.follow(after, func(e *pb.Event) bool { return e.GetDelta().GetPart().GetText() == "Hm" })
		hosttest.Must(r.API.Stop(t.Context(), &apipb.StopRequest{Session: r.session}))
		r.contains(outline(r.follow(after, isEnd)), "user:use tabs model:Done.", "STOPPED")
		r.want(r.run(say("ok")), "user:go model:ok DONE")
		r.contains(r.lastRequest(), `"model":"m"`, "turns are over")
	})

	t.Run("attaches what its task mentions, and ends the roles before a follow-up", func(t *testing.T) {
		r := twoModels(t, `{}`)
		r.model.Script(bash(waitForGo), say("Done."), say("AGREED"), scripted.Reply{Expect: "and then", Text: "ok"})
		after := r.send("/waggle review look at @a.txt", 0)
		r.follow(after, isWaiting)
		r.send("and then", pb.Delivery_DELIVERY_FOLLOW_UP)
		r.write("go", "")
		r.contains(outline(r.follow(after, isEnd)), "model:ok DONE")
		r.contains(string(r.model.Exchanges()[0].Body), "The user mentioned a.txt", "some text")
		before, _, _ := strings.Cut(r.lastRequest(), "and then\"")
		r.contains(before[strings.LastIndex(before, "AGREED"):], "turns are over")
	})

	t.Run("ends a role when the user goes on from within its turn", func(t *testing.T) {
		r := twoModels(t, `{}`)
		for _, event := range r.typed("/waggle debate it", say("Tabs."), say("AGREED")) {
			if event.GetNode().GetMessage().Text() == "Tabs." {
				hosttest.Must(r.API.Move(t.Context(), &apipb.MoveRequest{Session: r.session, Node: event.GetNode().GetId()}))
			}
		}
		r.run(say("ok"))
		r.contains(r.lastRequest(), "turns are over", "not You are the Challenger")
	})

	t.Run("refuses a misspelt setting, and takes none from a project", func(t *testing.T) {
		r := twoModels(t, `{"plugins": {"waggle": {"presets": {"review": {"second": {"readonIy": false}}}}}}`)
		r.contains(outline(r.typed("/waggle review it")), "FAILED", `unknown field "readonIy"`)
		r.write(".skep/settings.json", `{"plugins": {"waggle": {"partner": "local/other"}}}`)
		_, err := r.API.Send(t.Context(), &apipb.SendRequest{Session: r.session, Text: "/waggle review it"})
		r.contains(pb.AsError(err).GetMessage(), `"plugins" can't be set here`)
	})
}

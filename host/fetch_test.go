package host_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

// pageServer returns a server that redirects to ?to=, and what it has been asked for.
func pageServer(t *testing.T) (address string, asked func() string) {
	var mu sync.Mutex
	var paths []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if paths = append(paths, r.URL.Path); r.FormValue("to") != "" {
			http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
		} else {
			fmt.Fprintf(w, "<html><h1>Page %s</h1>", r.URL.Path)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(paths, " ")
	}
}

func fetchOf(url string) scripted.Reply { return call("fetch", map[string]any{"url": url}) }

func TestFetch(t *testing.T) {
	const refused = "skep allow net localhost:"

	t.Run("needs no grant for a URL that the user typed, which opens nothing else", func(t *testing.T) {
		r := newRig(t)
		site, asked := pageServer(t)
		other, askedOfOther := pageServer(t)
		r.typed(fmt.Sprintf("Read %[1]s/a, %[1]s/near?to=/b and (%[1]s/far?to=%[2]s/c).", site, other), say("Later."))
		r = r.another()
		r.contains(r.try(fetchOf(site+"/a#part")).GetText(), "# Page /a")
		r.contains(r.try(fetchOf(site+"/near?to=/b")).GetText(), "# Page /b")
		for _, reply := range []scripted.Reply{
			fetchOf(site + "/a?secret"), fetchOf(site + "/a/secret"), fetchOf(site + "/b"), fetchOf(site + "/far?to=" + other + "/c"),
		} {
			r.contains(r.try(reply).GetText(), refused, "not # Page")
		}
		r.contains(r.try(bash(`curl -s --noproxy '' -x "$http_proxy" `+site+"/a")).GetText(), refused)
		if asked() != "/a /near /b /far" || askedOfOther() != "" {
			t.Errorf("the servers were asked for %q and %q", asked(), askedOfOther())
		}
	})

	t.Run("takes no URL as typed from a template, piped input or an imported session", func(t *testing.T) {
		r := newRig(t)
		site, asked := pageServer(t)
		r.typed("Read "+site+"/imported", say("ok"))
		exported := hosttest.Must(r.API.Export(t.Context(), &apipb.ExportRequest{Session: r.session, Format: apipb.Format_FORMAT_JSONL}))
		forged := strings.Replace(string(exported.GetData()), `"message":`, `"urls":["`+site+`/imported"],"message":`, 1)
		r.session = hosttest.Must(r.API.Import(t.Context(), &apipb.ImportRequest{Project: r.project, Data: []byte(forged)})).GetSession().GetId()
		r.write(".skep/prompts/look.md", "Read "+site+"/template")
		r.model.Script(say("ok"))
		r.follow(hosttest.Must(r.API.Send(t.Context(), &apipb.SendRequest{Session: r.session, Text: "/look", Literal: site + "/piped"})).GetAfter(), isEnd)
		for _, path := range []string{"/imported", "/template", "/piped"} {
			r.contains(r.try(fetchOf(site+path)).GetText(), refused)
		}
		if asked() != "" {
			t.Errorf("the server was asked for %q", asked())
		}
	})

	t.Run("asks for any other host, and starts only then", func(t *testing.T) {
		r := newRig(t)
		site, _ := pageServer(t)
		running := func() (names string) {
			for _, status := range r.API.Equipment.Supervisor.Statuses(r.project) {
				names += status.Plugin + " "
			}
			return names
		}
		r.run(say("ok"))
		r.contains(running(), "files", "not web")

		r.model.Script(fetchOf(site+"/a"), scripted.Reply{Expect: "# Page /a", Text: "ok"})
		sent := hosttest.Must(r.API.Send(t.Context(), &apipb.SendRequest{Session: r.session, Text: "go", Attended: true}))
		events := r.follow(sent.GetAfter(), func(e *pb.Event) bool { return e.GetQuestion() != nil })
		hosttest.Must(r.API.Answer(t.Context(), &apipb.AnswerRequest{Session: r.session, Question: events[len(events)-1].GetQuestion().GetId(), Choice: pb.Choice_CHOICE_ONCE}))
		r.want(r.follow(sent.GetAfter(), isEnd), "user:go model: result model:ok DONE")
		r.contains(running(), "web")
		r.contains(r.try(fetchOf(site+"/a")).GetText(), refused)
	})
}

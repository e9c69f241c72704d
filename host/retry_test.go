package host_test

import (
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/scripted"
)

func TestRetryAsksAgainAndSaysNothingMore(t *testing.T) {
	r := newRig(t)
	r.run(scripted.Reply{Text: "half a reply", Fail: scripted.Refused})
	r.model.Script(scripted.Reply{Expect: "go", Reject: "half a reply", Text: "whole"})
	r.want(r.follow(r.send("/retry", 0), isEnd), "model:whole DONE")

	_, err := r.API.Send(t.Context(), &apipb.SendRequest{Session: r.session, Text: "/retry"})
	if err == nil || !strings.Contains(err.Error(), "nothing to retry") {
		t.Errorf("after an answer: got %v", err)
	}
}

package host_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

func (r *rig) stop() {
	hosttest.Must(r.API.Stop(r.Context(), &apipb.StopRequest{Session: r.session}))
}

func TestAMessageSentMidRunSteersTheNextStepOrWaitsForTheEnd(t *testing.T) {
	r := newRig(t)
	r.model.Script(bash(waitForGo), scripted.Reply{Expect: "steer", Reject: "later", Text: "a"}, scripted.Reply{Expect: "later", Text: "b"})
	r.follow(r.send("start", 0), isWaiting)
	r.send("later", pb.Delivery_DELIVERY_FOLLOW_UP)
	r.send("steer", pb.Delivery_DELIVERY_STEER)
	r.write("go", "")
	r.want(r.follow(0, isEnd), "user:start model: queued:later queued:steer result user:steer model:a user:later model:b DONE")
}

func TestMessagesSentAsRunsEndEachArriveOnce(t *testing.T) {
	r := newRig(t)
	const senders, each = 4, 10
	replies := make([]scripted.Reply, senders*each+1)
	for i := range replies {
		replies[i] = say("ok")
	}
	r.model.Script(replies...)
	r.send("first", 0)
	var sending sync.WaitGroup
	for i := range senders {
		sender := *r
		sending.Go(func() {
			for j := range each {
				sender.send(fmt.Sprint(i, "-", j), pb.Delivery(1+j%2))
			}
		})
	}
	sending.Wait()
	seen := map[string]int{}
	r.follow(0, func(e *pb.Event) bool {
		if m := e.GetNode().GetMessage(); m.GetRole() == pb.Role_ROLE_USER {
			if seen[m.Text()]++; seen[m.Text()] > 1 {
				t.Errorf("%s arrived twice", m.Text())
			}
		}
		return isEnd(e) && len(seen) == len(replies)
	})
}

func TestAStoppedReplyKeepsItsTextAndAQueuedMessageIsNotDelivered(t *testing.T) {
	r := newRig(t)
	half := bash("touch marker")
	half.Text, half.Hang = "half", true
	r.model.Script(half)
	r.follow(r.send("start", 0), func(e *pb.Event) bool { return e.GetDelta().GetPart().GetToolCall() != nil })
	r.send("later", 0)
	r.stop()
	r.want(r.follow(0, isEnd), "user:start queued:later model:half STOPPED")
	r.want(r.run(scripted.Reply{Text: "ok", Reject: "marker"}), "user:go model:ok DONE")
}

func TestAQueuedMessageCanBeTakenBackUntilItIsDelivered(t *testing.T) {
	r := newRig(t)
	r.model.Script(bash(waitForGo), scripted.Reply{Expect: "kept", Reject: "regretted", Text: "ok"})
	r.follow(r.send("start", 0), isWaiting)
	withdraw := func(node uint32) error {
		_, err := r.API.Withdraw(t.Context(), &apipb.WithdrawRequest{Session: r.session, Node: node})
		return err
	}
	regretted, kept := r.send("regretted", 0)+1, r.send("kept", 0)+1
	if err := withdraw(regretted); err != nil {
		t.Fatal(err)
	}
	if withdraw(regretted) == nil {
		t.Error("it was taken back twice")
	}
	if err := os.WriteFile(filepath.Join(r.project, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r.want(r.follow(0, isEnd), "user:start model: queued:regretted queued:kept result user:kept model:ok DONE")
	if withdraw(kept) == nil {
		t.Error("a delivered message was taken back")
	}
}

func TestAStopWaitsForTheCommandToTidyUpAndEnd(t *testing.T) {
	r := newRig(t)
	r.model.Script(bash("trap 'sleep 0.05; touch tidied; exit' TERM; (" + waitForGo + "; touch marker) & wait"))
	r.follow(r.send("start", 0), isWaiting)
	r.stop()
	if _, err := os.Stat(filepath.Join(r.project, "tidied")); err != nil {
		t.Error("the stop didn't wait")
	}
	r.want(r.follow(0, isEnd), "user:start model: error STOPPED")
	if got := r.try(bash("touch go; sleep 0.1; ls")).GetText(); strings.Contains(got, "marker") {
		t.Error("the command went on")
	}
}

func TestAPluginThatDiesCostsOneCall(t *testing.T) {
	r := newRig(t)
	again := bash("echo again")
	again.Expect = "The shell plugin died"
	r.want(r.run(bash("kill -9 $PPID"), again, say("ok")), "user:go model: error model: result model:ok DONE")
}

func TestABrokenStreamIsRetriedWithoutItsHalfReply(t *testing.T) {
	r := newRig(t)
	r.want(r.run(scripted.Reply{Text: "half", Drop: true}, scripted.Reply{Text: "whole", Reject: "half"}), "user:go model:whole DONE")
}

func TestEachRequestIsAPrefixOfTheNextAcrossARestart(t *testing.T) {
	r := newRig(t)
	read := call("read", map[string]any{"path": "a.txt"})
	read.Thinking = "let me see"
	r.run(read, bash("echo <&-"), say("one"))
	_ = r.Close()
	r.another().run(read, say("two"))
	exchanges := r.model.Exchanges()
	if len(exchanges) != 5 {
		t.Fatalf("got %d requests, want 5", len(exchanges))
	}
	for i, next := range exchanges[1:] {
		if !bytes.HasPrefix(next.Body, bytes.TrimSuffix(exchanges[i].Body, []byte("]}"))) {
			t.Errorf("request %d:\n%s\nis no prefix of:\n%s", i, exchanges[i].Body, next.Body)
		}
	}
}

func TestAFollowerThatFallsFarBehindMissesNoNode(t *testing.T) {
	r := newRig(t)
	r.model.Script(bash(waitForGo), say(strings.Repeat(strings.Repeat("x", 1<<20)+" ", 10)))
	after, resyncs := r.send("start", 0), 0
	events := r.follow(after, func(e *pb.Event) bool {
		if isWaiting(e) && resyncs == 1 {
			r.write("go", "")
			r.follow(after, isEnd) // The run ends although this follower reads nothing.
		}
		if e.GetResync() != nil {
			resyncs++
		}
		return resyncs == 2 // One at the start, and one after the nodes that it fell behind on.
	})
	if got := strings.ReplaceAll(outline(events), "x", ""); got != "user:start model: result model:"+strings.Repeat(" ", 11)+"DONE" {
		t.Error(got)
	}
}

func TestASecondHostFollowsARunButCannotWriteToIt(t *testing.T) {
	r := newRig(t)
	r.model.Script(bash(waitForGo), say("ok"))
	r.follow(r.send("start", 0), isWaiting)

	other := r.another()
	if _, err := other.API.Send(t.Context(), &apipb.SendRequest{Session: r.session, Text: "mine"}); err == nil || !strings.Contains(err.Error(), "another Skep") {
		t.Errorf("got %v", err)
	}
	other.want(other.follow(0, func(e *pb.Event) bool {
		if e.GetResync() != nil {
			r.write("go", "")
		}
		return isEnd(e)
	}), "user:start model: result model:ok DONE")
	other.want(other.run(say("too")), "user:go model:too DONE")
}

func TestClosingTheHostMarksItsRunInterrupted(t *testing.T) {
	r := newRig(t)
	r.model.Script(bash(waitForGo))
	r.follow(r.send("start", 0), isWaiting)
	_ = r.Close()
	other := r.another()
	other.want(other.follow(0, isEnd), "user:start model: error INTERRUPTED")
}

func TestACallThatCannotBeSavedIsNotRunAndTheUserIsTold(t *testing.T) {
	r := newRig(t)
	r.model.Script(bash(waitForGo), bash("touch marker"))
	r.follow(r.send("start", 0), isWaiting)
	db := hosttest.Must(sql.Open("sqlite", r.API.Store.File()+"?_pragma=busy_timeout(10000)"))
	defer db.Close()
	hosttest.Must(db.Exec("CREATE TRIGGER full BEFORE INSERT ON nodes BEGIN SELECT RAISE(ABORT, 'disk is full'); END"))
	r.write("go", "")
	for range 2 { // The second follower comes after the event.
		r.follow(0, func(e *pb.Event) bool { return strings.Contains(e.GetHalt().GetMessage(), "disk is full") })
	}
	hosttest.Must(db.Exec("DROP TRIGGER full"))
	r.stop()
	if _, err := os.Stat(filepath.Join(r.project, "marker")); !errors.Is(err, os.ErrNotExist) {
		t.Error("the call ran")
	}
	r.want(r.run(say("ok")), "user:go model:ok DONE")
}

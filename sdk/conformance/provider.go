package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A provider is one of a plugin's APIs. Its format is unknown here, so no check gives it a good answer to read.
type provider struct {
	*Client
	api sdk.API
}

func (c *Client) providerChecks() (checks []check) {
	for _, api := range c.Manifest.APIs {
		p, subject := provider{c, api}, "API "+api.Name
		checks = append(checks,
			check{subject, "has routes that the gateway can use", func(context.Context) error { _, err := routes(api); return err }},
			check{subject, "sends the whole conversation", p.sendsAll},
			check{subject, "keeps a conversation, or says that it hasn't", p.keeps},
			check{subject, "names a refused key", p.names(http.StatusUnauthorized, pb.ErrorKind_ERROR_KIND_AUTH)},
			check{subject, "names a rate limit, and leaves the retry to the host", p.names(http.StatusTooManyRequests, pb.ErrorKind_ERROR_KIND_RATE_LIMIT)},
			check{subject, "names an overload, and leaves the retry to the host", p.names(http.StatusServiceUnavailable, pb.ErrorKind_ERROR_KIND_OVERLOADED)},
			check{subject, "fails a reply that never came", p.failsSilence},
			check{subject, "hangs up when it is stopped", p.hangsUp})
	}
	return checks
}

// fresh starts a conversation. Each of its words in [markers] survives any encoding of text.
func (p provider) fresh() *pb.GenerateRequest {
	call := &pb.ToolCall{Id: "call00001", Name: "thetool", Arguments: `{"path":"theargument"}`}
	return &pb.GenerateRequest{
		Conversation: rand.Text(), Model: &pb.Model{Provider: "example", Id: "one", Api: p.api.Name, ContextWindow: 32000, MaxTokens: 4000},
		Prompt: &pb.Prompt{System: "thesystemprompt", Tools: []*pb.ToolSpec{
			{Name: call.GetName(), Description: "thedescription", Parameters: `{"type":"object","properties":{"path":{"type":"string"}}}`},
		}},
		Append: []*pb.Message{
			pb.UserMessage("therequest"),
			{Role: pb.Role_ROLE_ASSISTANT, Parts: []*pb.Part{pb.TextPart("thereply"), pb.CallPart(call)}},
			pb.ToolMessage(call, &pb.ToolResult{Text: "theresult"}),
		},
	}
}

// markers returns what the server didn't get of a fresh conversation.
func markers(body string) error {
	for _, part := range [][2]string{
		{"thesystemprompt", "the system prompt"}, {"thedescription", "the tools"}, {"therequest", "the user's message"},
		{"thereply", "the model's text"}, {"theargument", "the model's call"}, {"theresult", "the call's result"},
	} {
		if !strings.Contains(body, part[0]) {
			return fmt.Errorf("its request lacks %s", part[1])
		}
	}
	return nil
}

// exchange has the server answer with a status, and returns the bodies that it got, of which there is at least one.
func (p provider) exchange(ctx context.Context, req *pb.GenerateRequest, code int) ([]string, *pb.Finish, error) {
	var mu sync.Mutex
	var bodies []string
	p.SetServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20))
		mu.Lock()
		defer mu.Unlock()
		if len(bodies) < 100 {
			bodies = append(bodies, string(body))
		}
		if code == http.StatusOK {
			w.Header().Set("Content-Type", "text/event-stream")
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"error":{"message":%q}}`, http.StatusText(code))
	}))
	_, finish, err := p.Generate(ctx, req)
	mu.Lock()
	defer mu.Unlock()
	if err == nil && bodies == nil {
		err = errors.New(strings.TrimSpace("no request reached the server. " + finish.GetError().GetMessage()))
	}
	return bodies, finish, err
}

func (p provider) sendsAll(ctx context.Context) error {
	bodies, _, err := p.exchange(ctx, p.fresh(), http.StatusUnauthorized)
	if err != nil {
		return err
	}
	return markers(strings.Join(bodies, ""))
}

func (p provider) keeps(ctx context.Context) error {
	first := p.fresh()
	next := &pb.GenerateRequest{Conversation: first.GetConversation(), Model: first.GetModel(), Keep: 3, Append: []*pb.Message{pb.UserMessage("Go on.")}}
	if _, _, err := p.exchange(ctx, next, http.StatusUnauthorized); status.Code(err) != codes.FailedPrecondition {
		return errors.New("asked to keep messages that it never had, it didn't fail with FAILED_PRECONDITION")
	}
	if _, _, err := p.exchange(ctx, first, http.StatusUnauthorized); err != nil {
		return err
	}
	bodies, _, err := p.exchange(ctx, next, http.StatusUnauthorized)
	if status.Code(err) == codes.FailedPrecondition {
		return nil // The host then sends it all.
	} else if err != nil {
		return err
	}
	return markers(strings.Join(bodies, ""))
}

func (p provider) names(code int, kind pb.ErrorKind) func(context.Context) error {
	return func(ctx context.Context) error {
		bodies, finish, err := p.exchange(ctx, p.fresh(), code)
		switch {
		case err != nil:
			return err
		case finish.GetError().GetKind() != kind:
			return fmt.Errorf("after a %d its error is of the kind %v, and the host needs %v", code, finish.GetError().GetKind(), kind)
		case len(bodies) > 1:
			return fmt.Errorf("after a %d it tried again by itself", code)
		}
		return nil
	}
}

func (p provider) failsSilence(ctx context.Context) error {
	_, finish, err := p.exchange(ctx, p.fresh(), http.StatusOK)
	if err == nil && finish.GetError() == nil {
		return errors.New("it took a stream that ended at once for a whole reply")
	}
	return err
}

func (p provider) hangsUp(ctx context.Context) error {
	call, stop := context.WithCancel(ctx)
	defer stop()
	held, release := context.WithCancel(ctx)
	defer release()
	p.SetServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Until the body is read, net/http doesn't notice a client leave.
		stop()
		select {
		case <-r.Context().Done():
			release()
		case <-held.Done():
		}
	}))
	if _, _, err := p.Generate(call, p.fresh()); call.Err() == nil {
		return errors.Join(errors.New("no request reached the server"), err)
	}
	wait, cancel := p.within(held, stopTime, "didn't close its request")
	defer cancel()
	if <-wait.Done(); held.Err() == nil {
		return context.Cause(wait)
	}
	return nil
}
